import java.util.Random;

/**
 * Sites that allocate objects of very different sizes, in a random order. The arguments are the
 * mebibytes that each is to allocate, and the kibibytes of a large array. It prints how many objects
 * each site made, and their bytes with headers of 16.
 */
public final class Sizes {
    private static final String[] SITES = {"tiny", "small", "medium", "large"};
    private static volatile Object sink;

    private Sizes() {}

    public static void main(String[] args) {
        long each = Long.parseLong(args[0]) << 20;
        int large = Integer.parseInt(args[1]) << 10;
        int[] sizes = {32, 1024, large / 8, large};
        long[] objects = new long[SITES.length];
        Random random = new Random(1);
        for (long turn = 0; turn < each / large * SITES.length; turn++) {
            int site = random.nextInt(SITES.length);
            for (int made = 0; made < large; made += sizes[site]) {
                sink = allocate(site, sizes[site] - 16);
                objects[site]++;
            }
        }
        for (int site = 0; site < SITES.length; site++) {
            System.out.println(SITES[site] + " " + objects[site] + " " + objects[site] * sizes[site]);
        }
    }

    private static Object allocate(int site, int length) {
        return site == 0 ? tiny(length) : site == 1 ? small(length) : site == 2 ? medium(length) : large(length);
    }

    private static Object tiny(int length) {
        return new byte[length];
    }

    private static Object small(int length) {
        return new byte[length];
    }

    private static Object medium(int length) {
        return new byte[length];
    }

    private static Object large(int length) {
        return new byte[length];
    }
}
