package harness.launch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class OptionsTest {
    @Test
    void timesTakeUnits() {
        Options options = new Options("--a", "250us", "--b", "1.5s", "--c", "2m", "--d", "0");
        assertEquals(Duration.ofNanos(250_000), options.time("--a", null));
        assertEquals(Duration.ofMillis(1500), options.time("--b", null));
        assertEquals(Duration.ofMinutes(2), options.time("--c", null));
        assertEquals(Duration.ZERO, options.time("--d", null));
    }

    @Test
    void theLastValueWins() {
        assertEquals(7, new Options("--pool", "3", "--pool", "7").positive("--pool", 1));
    }

    @Test
    void errorsNameWhatWasSeen() {
        assertRefused("'10'", () -> new Options("--think", "10").time("--think", null));
        assertRefused("'-1'", () -> new Options("--pool", "-1").positive("--pool", 1));
        assertRefused("needs a value", () -> new Options("--pool").positive("--pool", 1));
        assertRefused("'yes'", () -> new Options("--verbose", "yes").flag("--verbose"));
        assertRefused("--pol", () -> new Options("--pol", "2").rejectUnknown());
    }

    private static void assertRefused(String part, Executable use) {
        String message = assertThrows(UsageException.class, use).getMessage();
        assertTrue(message.contains(part), message);
    }
}
