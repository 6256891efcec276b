/** Loads the library that is built from the C files beside this one. */
final class Library {
    private Library() {}

    @SuppressWarnings("restricted")
    static void load() {
        System.load(System.getProperty("library"));
    }
}
