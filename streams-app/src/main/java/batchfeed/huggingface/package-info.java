/** Hugging Face's tokenizers: their files, the native library, and its common steps in Java. May touch DJL. */
@NullMarked
package batchfeed.huggingface;

import org.jspecify.annotations.NullMarked;
