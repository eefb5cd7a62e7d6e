package batchfeed.tokenize;

/** Settings that must be in place before any DJL class loads. */
public final class Djl {
    private Djl() {}

    /** Keeps DJL from probing the cloud metadata address and from downloading native libraries. */
    public static void keepOffline() {
        System.setProperty("OPT_OUT_TRACKING", "true");
        System.setProperty("ai.djl.offline", "true");
        System.setProperty("RUST_FLAVOR", "cpu");
    }
}
