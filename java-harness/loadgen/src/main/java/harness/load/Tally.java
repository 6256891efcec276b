package harness.load;

/** What happened to the requests of one transaction, or of all. */
final class Tally {
    /** Of the whole run, warm-up included. */
    long sent;
    long errors;
    /** Of the measured window. Failed requests have no response time. */
    long measuredErrors;
    final Samples responses = new Samples();

    void record(boolean measured, boolean succeeded, long nanos) {
        sent++;
        if (!succeeded) {
            errors++;
            measuredErrors += measured ? 1 : 0;
        } else if (measured) {
            responses.add(nanos);
        }
    }

    void addAll(Tally other) {
        sent += other.sent;
        errors += other.errors;
        measuredErrors += other.measuredErrors;
        responses.addAll(other.responses);
    }

    long measured() {
        return responses.count() + measuredErrors;
    }
}
