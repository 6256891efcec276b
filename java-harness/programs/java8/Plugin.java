import java.util.function.IntSupplier;

/** What {@link Loaders} loads. */
public final class Plugin implements IntSupplier {
    @Override
    public int getAsInt() {
        return work();
    }

    private synchronized int work() {
        return Integer.parseInt("7");
    }
}
