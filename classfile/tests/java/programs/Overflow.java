/** A real stack overflow, caught by the deepest frame, from which every frame returns. */
public class Overflow {
    static int finished;
    static int deepest;

    static int descend(int depth) {
        deepest = depth;
        int below;
        try {
            below = descend(depth + 1);
        } catch (StackOverflowError expected) {
            below = 0;
        }
        finished++;
        return below + 1;
    }

    public static boolean everyResultArrives() {
        return descend(1) == finished && finished == deepest;
    }
}
