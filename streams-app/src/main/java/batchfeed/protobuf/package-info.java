/**
 * Protobuf schemas, as text or as descriptors, and records of them as JSON trees. Wire parses the text; the bytes are
 * read here, because nobody vouches for them.
 */
@NullMarked
package batchfeed.protobuf;

import org.jspecify.annotations.NullMarked;
