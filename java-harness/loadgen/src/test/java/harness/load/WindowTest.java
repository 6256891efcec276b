package harness.load;

import static org.junit.jupiter.api.Assertions.assertEquals;

import harness.load.Window.Phase;
import org.junit.jupiter.api.Test;

class WindowTest {
    @Test
    void timeDividesThePhases() {
        Window window = new Window(100, 50, Long.MAX_VALUE);
        assertEquals(Phase.WARM_UP, window.admit(99));
        assertEquals(Phase.MEASURED, window.admit(100));
        assertEquals(Phase.MEASURED, window.admit(149));
        assertEquals(Phase.OVER, window.admit(150));
    }

    @Test
    void warmUpDoesNotUseTheCount() {
        Window window = new Window(100, 50, 2);
        assertEquals(Phase.WARM_UP, window.admit(1));
        assertEquals(Phase.MEASURED, window.admit(101));
        assertEquals(Phase.MEASURED, window.admit(102));
        assertEquals(Phase.OVER, window.admit(103));
    }
}
