package harness.load;

import java.util.Arrays;

/** Every time that was measured, in nanoseconds, so that percentiles are exact. */
final class Samples {
    private long[] values = new long[16];
    private int count;
    private boolean sorted;

    void add(long nanos) {
        if (count == values.length) {
            values = Arrays.copyOf(values, 2 * count);
        }
        values[count++] = nanos;
        sorted = false;
    }

    void addAll(Samples other) {
        for (int i = 0; i < other.count; i++) {
            add(other.values[i]);
        }
    }

    int count() {
        return count;
    }

    /** Null when there are no samples. */
    Long mean() {
        return count == 0 ? null : Math.round(Arrays.stream(values, 0, count).sum() / (double) count);
    }

    /** The least sample that is no smaller than this many percent of all; null when there are none. */
    Long percentile(int percent) {
        if (count == 0) {
            return null;
        }
        if (!sorted) {
            Arrays.sort(values, 0, count);
            sorted = true;
        }
        return values[(int) (((long) count * percent + 99) / 100) - 1];
    }
}
