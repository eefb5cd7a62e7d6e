/**
 * Conversations to text, as transformers' {@code apply_chat_template} renders them, and the places of the assistant's
 * turns in that text. It knows no task and no tokenizer.
 */
@NullMarked
package batchfeed.chat;

import org.jspecify.annotations.NullMarked;
