/** ERNIE's three tokenizers, and SentencePiece models. May touch DJL. */
@NullMarked
package batchfeed.ernie;

import org.jspecify.annotations.NullMarked;
