package harness.load;

import java.util.SplittableRandom;

/** What the users of one application ask for. */
interface Workload {
    /** The next request of a user, who holds a session cookie or not. */
    Request next(SplittableRandom random, boolean hasSession);

    /** Whether the server has no session for the user after this request. */
    boolean endsSession(Request request);
}
