package harness.load;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import org.junit.jupiter.api.Test;

class SamplesTest {
    @Test
    void percentilesAreNearestRanks() {
        Samples samples = new Samples();
        for (long value = 30; value >= 1; value--) {
            samples.add(10 * value);
        }
        assertEquals(155, samples.mean());
        assertEquals(150, samples.percentile(50));
        assertEquals(270, samples.percentile(90));
        assertEquals(290, samples.percentile(95));
        assertEquals(300, samples.percentile(100));
        samples.add(1);
        assertEquals(1, samples.percentile(1));
    }

    @Test
    void noSamplesGiveNoFigure() {
        assertNull(new Samples().mean());
        assertNull(new Samples().percentile(50));
    }
}
