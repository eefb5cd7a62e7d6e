package batchfeed.tokenize;

import java.util.List;

/**
 * Finds the tokens that a text starts with, a character at a time. It is one hash table of edges in which a node is the
 * slot of the edge that leads to it, so that a step reads one place in memory.
 */
public final class Trie {
    /** In place of a node or an id. */
    public static final int NONE = -1;

    public static final int ROOT = 0;

    // A slot holds its parent plus one, its character, and its token's id plus one. Slot 0 is the root's.
    private static final int WIDTH = 3;
    private static final double MOST_LOAD = 0.7;

    private final int[] slots;
    private final int capacity;

    private Trie(int capacity) {
        this.capacity = capacity;
        this.slots = new int[WIDTH * capacity];
        slots[ROOT] = NONE;
    }

    /** Each token's id is its index. Of a token that stands twice, the later id counts; an empty one is a gap. */
    public static Trie of(List<String> tokens) {
        int count = (int) tokens.stream().filter(token -> !token.isEmpty()).count();
        for (int capacity = 4 * count + 16; ; capacity *= 2) {
            Trie trie = new Trie(capacity);
            if (trie.fill(tokens)) {
                return trie;
            }
        }
    }

    public int child(int node, char character) {
        if ((slots[node + 1] & childBit(character)) == 0) {
            return NONE;
        }
        int slot = slot(node, character);
        return slots[slot] == 0 ? NONE : slot;
    }

    /** The node that these characters lead to from another, either of which may be {@link #NONE}. */
    public int walk(int node, String characters) {
        for (int i = 0; i < characters.length() && node != NONE; i++) {
            node = child(node, characters.charAt(i));
        }
        return node;
    }

    /** The id of the token that ends at a node. */
    public int id(int node) {
        return node == NONE ? NONE : slots[node + 2] - 1;
    }

    public int id(String token) {
        return id(walk(ROOT, token));
    }

    public int id(char[] text, int from, int to) {
        int node = ROOT;
        for (int i = from; i < to && node != NONE; i++) {
            node = child(node, text[i]);
        }
        return id(node);
    }

    /** The longest match from a node on, to be read with {@link #idOf} and {@link #endOf}; or {@link #NONE}. */
    public long longest(int node, char[] text, int from, int to) {
        long match = NONE;
        for (int i = from; i < to && node != NONE; i++) {
            node = child(node, text[i]);
            int id = id(node);
            if (id != NONE) {
                match = (long) id << Integer.SIZE | (i + 1);
            }
        }
        return match;
    }

    public static int idOf(long match) {
        return (int) (match >>> Integer.SIZE);
    }

    public static int endOf(long match) {
        return (int) match;
    }

    /** False if there is too little room. */
    private boolean fill(List<String> tokens) {
        int room = (int) (MOST_LOAD * capacity);
        for (int id = 0; id < tokens.size(); id++) {
            room -= add(tokens.get(id), id, room);
            if (room <= 0) {
                return false;
            }
        }
        return true;
    }

    /** Returns the number of new nodes, and stops when they fill the room. */
    private int add(String token, int id, int room) {
        int added = 0;
        int node = ROOT;
        for (int i = 0; i < token.length() && added < room; i++) {
            int slot = slot(node, token.charAt(i));
            if (slots[slot] == 0) {
                slots[slot] = node + 1;
                slots[slot + 1] = token.charAt(i);
                slots[node + 1] |= childBit(token.charAt(i));
                added++;
            }
            node = slot;
        }
        slots[node + 2] = id + 1;
        return added;
    }

    /**
     * Above its own character, a node marks the last four bits of its children's. That spares most lookups that would fail,
     * and 2 of 14 microseconds for a Chinese sentence with XLM-R.
     */
    private static int childBit(char character) {
        return 1 << (Character.SIZE + (character & 15));
    }

    /** The edge's slot, or the empty one where it belongs. */
    private int slot(int node, char character) {
        long hash = (((long) node << Character.SIZE | character) * 0x9E3779B97F4A7C15L) >>> Integer.SIZE;
        int slot = WIDTH * (int) ((hash * capacity) >>> Integer.SIZE);
        while (slots[slot] != 0 && (slots[slot] != node + 1 || (char) slots[slot + 1] != character)) {
            slot = slot + WIDTH == slots.length ? 0 : slot + WIDTH;
        }
        return slot;
    }
}
