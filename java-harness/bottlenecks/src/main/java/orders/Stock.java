package orders;

/** What is left to sell. A sleep stands for the write to its journal. */
final class Stock {
    private long reserved;

    long reserve(int items, Settings settings) throws InterruptedException {
        long total;
        synchronized (this) {
            reserved += items;
            total = reserved;
            write(settings.lockedMillis);
        }
        flush(settings.unlockedMillis);
        return total;
    }

    private static void write(int millis) throws InterruptedException {
        if (millis > 0) {
            Thread.sleep(millis);
        }
    }

    private static void flush(int millis) throws InterruptedException {
        write(millis);
    }
}
