/** Jobs and a cache, of types that the agent knows nothing about. */
public final class Jobs {
    private Jobs() {}

    interface Job {
        void perform() throws InterruptedException;
    }

    interface Cache {
        String get(String key) throws InterruptedException;
    }

    static final class FarCache implements Cache {
        @Override
        public String get(String key) throws InterruptedException {
            Thread.sleep(1);
            return key;
        }
    }

    static final class Reindex implements Job {
        private final Cache cache = new FarCache();

        @Override
        public void perform() throws InterruptedException {
            cache.get("first");
            cache.get("last");
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        for (int round = 0; round < 5; round++) {
            new Reindex().perform();
        }
    }
}
