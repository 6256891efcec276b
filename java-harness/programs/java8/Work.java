/** Work whose cost does not depend on caches: each step needs the result of the one before. */
final class Work {
    private Work() {}

    static long compute(long seed, int steps) {
        for (int i = 0; i < steps; i++) {
            seed = (seed ^ seed >>> 29) * 0x9e3779b97f4a7c15L + 1;
        }
        return seed;
    }
}
