package harness.load;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class PoissonScheduleTest {
    @Test
    void gapsAreExponentialAtTheRate() {
        Pacing schedule = new PoissonSchedule(new double[] {500}, 0, 1, new SplittableRandom(1));
        Samples gaps = new Samples();
        long last = 0;
        for (int i = 0; i < 200_000; i++) {
            long due = schedule.nextDue(0, null);
            gaps.add(due - last);
            last = due;
        }
        assertEquals(1, gaps.mean() / 2e6, 0.01);
        assertEquals(Math.log(2), gaps.percentile(50) / 2e6, 0.01);
        assertEquals(Math.log(100), gaps.percentile(99) / 2e6, 0.1);
    }

    @Test
    void aRampHasEachRateForOneStepAfterTheWarmUp() {
        long second = 1_000_000_000;
        Pacing ramp = new PoissonSchedule(new double[] {10_000, 30_000}, second, second, new SplittableRandom(1));
        int[] counts = new int[4];
        for (long due = ramp.nextDue(0, null); due < 4 * second; due = ramp.nextDue(0, null)) {
            counts[(int) (due / second)]++;
        }
        assertEquals(10_000, counts[0], 500);
        assertEquals(10_000, counts[1], 500);
        assertEquals(30_000, counts[2], 900);
        assertEquals(30_000, counts[3], 900);
    }

    @Test
    void aSlowServerDoesNotMoveArrivals() {
        Pacing prompt = new PoissonSchedule(new double[] {100}, 0, 1, new SplittableRandom(7));
        Pacing late = new PoissonSchedule(new double[] {100}, 0, 1, new SplittableRandom(7));
        for (long i = 0; i < 100; i++) {
            assertEquals(prompt.nextDue(0, null), late.nextDue(i * 1_000_000_000, null));
        }
    }
}
