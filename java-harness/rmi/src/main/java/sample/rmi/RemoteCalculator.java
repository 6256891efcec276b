package sample.rmi;

/** The remote object. */
final class RemoteCalculator implements Calculator {
    @Override
    public long square(int number) {
        return multiply(number, number);
    }

    @Override
    public int divide(int dividend, int divisor) {
        return dividend / divisor;
    }

    /** Public, but no remote method. */
    public long multiply(long left, long right) {
        return Math.multiplyExact(left, right);
    }
}
