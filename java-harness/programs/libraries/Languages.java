import java.util.Arrays;

/** Runs library code that other compilers wrote. */
public final class Languages {
    /** JUnit 3 was compiled for Java 1.1, and its {@code finally} is a subroutine. */
    public static final class Ancient extends junit.framework.TestCase {
        @Override
        protected void runTest() {
            fail("on purpose");
        }
    }

    public static void main(String[] args) {
        System.out.println(kotlin.text.StringsKt.trimIndent("\n  one\n    two\n"));
        System.out.println(kotlin.sequences.SequencesKt.toList(kotlin.sequences.SequencesKt.windowed(
                kotlin.collections.CollectionsKt.asSequence(Arrays.asList(1, 2, 3, 4)), 2, 1, false)));
        scala.collection.immutable.List<Integer> numbers =
                scala.jdk.javaapi.CollectionConverters.asScala(Arrays.asList(1, 2, 3)).toList();
        System.out.println(numbers.map(n -> scala.util.Try.apply(() -> 6 / (n - 1)).isSuccess()));
        System.out.println(new Ancient().run().failureCount());
    }
}
