package batchfeed.huggingface;

import ai.djl.huggingface.tokenizers.jni.CharSpan;
import ai.djl.huggingface.tokenizers.jni.LibUtils;
import ai.djl.huggingface.tokenizers.jni.TokenizersLibrary;
import batchfeed.primitive.IntList;
import batchfeed.primitive.Slices;
import batchfeed.tokenize.Djl;
import batchfeed.tokenize.Engine;
import batchfeed.tokenize.NativeCalls;
import batchfeed.tokenize.Template;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongFunction;

/**
 * Hugging Face's Rust tokenizer through DJL's binding. DJL's own wrapper copies seven arrays and every token's
 * text out of each encoding; this asks for only what is needed. It lives as long as the process.
 */
final class NativeTokenizer {
    private static final int TEXTS_PER_CALL = 1024;
    private static final int CHARACTERS_PER_CALL = 8192;
    private static final TokenizersLibrary LIBRARY = loadLibrary();

    private final long handle;

    NativeTokenizer(String json) {
        handle = LIBRARY.createTokenizerFromString(json);
        LIBRARY.disablePadding(handle);
        LIBRARY.disableTruncation(handle);
    }

    int[] ids(String text) {
        return encode(text, encoding -> narrow(LIBRARY.getTokenIds(encoding)));
    }

    /** As a list of "words", each text passes the whole pipeline alone, and its index comes back as the word id. */
    int[][] idsOfEach(List<String> texts) {
        List<int[]> result = new ArrayList<>(texts.size());
        for (List<String> slice : Slices.of(texts, TEXTS_PER_CALL, CHARACTERS_PER_CALL, String::length)) {
            String[] some = slice.toArray(String[]::new);
            result.addAll(NativeCalls.run(
                    slice.stream().mapToInt(NativeCalls::bytes).sum(),
                    () -> LIBRARY.encodeList(handle, some, false),
                    listed -> read(listed, encoding -> byWord(encoding, some.length))));
        }
        return result.toArray(int[][]::new);
    }

    /** How many words the pre-tokenizer makes of a text that gives some tokens. */
    int countWords(String text) {
        int[] words = encode(text, encoding -> narrow(LIBRARY.getWordIds(encoding)));
        return words[words.length - 1] + 1;
    }

    Engine.Located locate(String text) {
        return encode(text, encoding -> {
            CharSpan[] spans = LIBRARY.getTokenCharSpans(encoding);
            int[] offsets = new int[2 * spans.length];
            for (int i = 0; i < spans.length; i++) {
                if (spans[i] != null) {
                    offsets[2 * i] = spans[i].getStart();
                    offsets[2 * i + 1] = spans[i].getEnd();
                }
            }
            return new Engine.Located(narrow(LIBRARY.getTokenIds(encoding)), offsets);
        });
    }

    /** Learns the template by seeing what the tokenizer puts around a text that gives some tokens. */
    Template template(String probe, boolean pair) {
        int length = ids(probe).length;
        long probed = pair ? LIBRARY.encodeDual(handle, probe, probe, true) : LIBRARY.encode(handle, probe, true);
        return read(probed, encoding -> {
            int[] ids = narrow(LIBRARY.getTokenIds(encoding));
            int[] types = narrow(LIBRARY.getTypeIds(encoding));
            long[] added = LIBRARY.getSpecialTokenMask(encoding);
            IntList[] parts = {new IntList(), new IntList(), new IntList()};
            IntList slotTypes = new IntList();
            int part = 0;
            for (int i = 0; i < ids.length; i += added[i] == 1 ? 1 : length) {
                slotTypes.add(types[i]);
                if (added[i] == 1) {
                    parts[part].add(ids[i]);
                } else {
                    part += pair ? 1 : 2;
                }
            }
            return new Template(parts[0].toArray(), parts[1].toArray(), parts[2].toArray(), slotTypes.toArray(), pair);
        });
    }

    private <T> T encode(String text, LongFunction<T> reader) {
        return NativeCalls.run(
                NativeCalls.bytes(text), () -> LIBRARY.encode(handle, text, false), encoding -> read(encoding, reader));
    }

    private static List<int[]> byWord(long encoding, int words) {
        int[] ids = narrow(LIBRARY.getTokenIds(encoding));
        long[] owners = LIBRARY.getWordIds(encoding);
        List<int[]> result = new ArrayList<>(words);
        int end = 0;
        for (int word = 0; word < words; word++) {
            int start = end;
            while (end < ids.length && owners[end] == word) {
                end++;
            }
            result.add(Arrays.copyOfRange(ids, start, end));
        }
        return result;
    }

    private static <T> T read(long encoding, LongFunction<T> reader) {
        try {
            return reader.apply(encoding);
        } finally {
            LIBRARY.deleteEncoding(encoding);
        }
    }

    private static int[] narrow(long[] values) {
        int[] ints = new int[values.length];
        for (int i = 0; i < ints.length; i++) {
            ints[i] = Math.toIntExact(values[i]);
        }
        return ints;
    }

    private static TokenizersLibrary loadLibrary() {
        Djl.keepOffline();
        LibUtils.checkStatus();
        return TokenizersLibrary.LIB;
    }
}
