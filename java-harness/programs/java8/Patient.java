import java.io.IOException;

/** Serves a request, and another once its standard input is closed. */
public final class Patient {
    public static void main(String[] args) throws IOException {
        request();
        System.in.read();
        request();
    }

    static void request() {
        System.out.println("served");
    }
}
