/** Downloads a model's tokenizer files from a Hugging Face hub. May touch HTTP. */
@NullMarked
package batchfeed.hub;

import org.jspecify.annotations.NullMarked;
