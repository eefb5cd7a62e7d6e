package batchfeed.primitive;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;

/** Builds a fingerprint. Trainers keep these in checkpoints, so what goes in, and how, must never change. */
public final class Digest {
    private static final int KEPT_BYTES = 12;

    private final MessageDigest sha = sha256();

    public static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    public Digest add(byte[] bytes) {
        sha.update(ByteBuffer.allocate(Integer.BYTES).putInt(bytes.length).array());
        sha.update(bytes);
        return this;
    }

    public Digest add(String text) {
        return add(text.getBytes(UTF_8));
    }

    public Digest add(List<String> items) {
        return add(Integer.toString(items.size())).add(String.join("\n", items));
    }

    public String hex() {
        return HexFormat.of().formatHex(sha.digest(), 0, KEPT_BYTES);
    }
}
