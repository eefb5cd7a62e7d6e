package batchfeed.task;

import static java.nio.charset.StandardCharsets.UTF_8;

import batchfeed.record.LabelNumbers;
import batchfeed.record.Utf8List;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The ids of a tagging feed's tags. It finds those of a {@link Utf8List} by their bytes, without making strings, which
 * saves 0.2 to 0.6 microseconds a sentence. Tags that are added later are looked up by name.
 */
final class TagIds {
    private record Tag(byte[] name, int id) {}

    private final Labels labels;
    private final @Nullable String ignoreTag;
    // Open addressing, and at most a quarter full.
    private final @Nullable Tag[] slots;

    TagIds(Labels labels, @Nullable String ignoreTag) {
        this.labels = labels;
        this.ignoreTag = ignoreTag;
        List<String> names = Stream.concat(labels.names().stream(), Stream.ofNullable(ignoreTag))
                .toList();
        slots = new Tag[8 * Integer.highestOneBit(names.size() + 1)];
        for (String name : names) {
            if (Utf8List.isUnicode(name)) { // Half of a surrogate pair would pass for a question mark.
                byte[] bytes = name.getBytes(UTF_8);
                slots[slotOf(bytes, 0, bytes.length)] = new Tag(bytes, idOf(name));
            }
        }
    }

    /** @throws BadSentence if a tag is not in the list */
    int[] of(List<String> names) {
        int[] ids = new int[names.size()];
        for (int i = 0; i < ids.length; i++) {
            Tag found = names instanceof Utf8List list ? slots[slotOf(list.bytes(), list.start(i), list.end(i))] : null;
            ids[i] = found == null ? idOf(names.get(i)) : found.id();
        }
        return ids;
    }

    private int idOf(String name) {
        if (LabelNumbers.plain(name).equals(ignoreTag) || name.equals(ignoreTag)) {
            return Task.IGNORED;
        }
        int id = labels.id(name, "tag");
        return labels.name(id).equals(ignoreTag) ? Task.IGNORED : id;
    }

    /** The slot that holds this name, or else the free one where it belongs. */
    private int slotOf(byte[] bytes, int from, int to) {
        int hash = 0;
        for (int i = from; i < to; i++) {
            hash = (hash + bytes[i]) * 0x9E3779B9;
        }
        int mask = slots.length - 1;
        for (int slot = hash >>> Integer.numberOfLeadingZeros(mask); ; slot = (slot + 1) & mask) {
            Tag tag = slots[slot];
            if (tag == null || Arrays.equals(tag.name(), 0, tag.name().length, bytes, from, to)) {
                return slot;
            }
        }
    }
}
