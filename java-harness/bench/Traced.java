/** The methods that {@link CallCost} has traced. They are apart from it because Kieker selects whole classes. */
final class Traced {
    private Traced() {}

    static long request(long seed) {
        return CallCost.calls(seed);
    }

    static long call(long value) {
        return (value ^ value >>> 7) + 1;
    }
}
