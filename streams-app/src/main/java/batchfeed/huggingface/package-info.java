/** Hugging Face's tokenizers: their files, the native library, and shortcuts for plain text. May touch DJL. */
@NullMarked
package batchfeed.huggingface;

import org.jspecify.annotations.NullMarked;
