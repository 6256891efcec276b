/** The JVM finalizes no instance of a class whose {@code finalize} is empty. */
public class Finalizers {
    @Override
    @SuppressWarnings({"deprecation", "removal"})
    protected void finalize() {}
}
