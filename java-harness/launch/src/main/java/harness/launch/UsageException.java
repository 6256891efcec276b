package harness.launch;

/** A wrong command line. The message names the value seen and the fix. */
public final class UsageException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public UsageException(String message) {
        super(message);
    }
}
