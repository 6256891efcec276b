package harness.launch;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class ProcessStatTest {
    @Test
    void aNameWithSpacesAndBracketsShiftsNoField() {
        ProcessStat stat = new ProcessStat("42 (a) b (c) S 7 42 42 0 -1 4194304 100 0 0 0 150 25 9 9 20 0 1 0\n");
        assertEquals(7, stat.parent());
        assertEquals(1_750_000_000L, stat.cpuNanos());
    }
}
