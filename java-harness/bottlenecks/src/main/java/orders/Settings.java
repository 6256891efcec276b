package orders;

/** The sizes that one bottleneck, or its cure, gives the server. */
final class Settings {
    final int connections;
    final int threads;
    final boolean batchesLines;
    final int addressesCompared;
    final int lockedMillis;
    final int unlockedMillis;

    Settings(Bottleneck planted, boolean cured) {
        int factor = cured ? 2 : 1;
        connections = planted == Bottleneck.POOL ? 2 * factor : planted == Bottleneck.QUERY ? 4 : 32;
        threads = planted == Bottleneck.THREADS ? 3 * factor : 100;
        batchesLines = planted != Bottleneck.QUERY || cured;
        addressesCompared = planted == Bottleneck.METHOD ? 200 / factor : 1;
        lockedMillis = planted == Bottleneck.LOCK ? 8 / factor : 0;
        unlockedMillis = planted == Bottleneck.LOCK ? 8 - lockedMillis : 0;
    }
}
