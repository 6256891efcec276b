package shop;

/** A program in a named module. */
public final class Till {
    private Till() {}

    public static void main(String[] args) {
        System.out.println(name());
    }

    static String name() {
        return Till.class.getModule().getName();
    }
}
