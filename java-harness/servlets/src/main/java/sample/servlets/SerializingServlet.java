package sample.servlets;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;

/** Writes a shopping cart with Java serialization, and reads it back. */
final class SerializingServlet extends HttpServlet {
    private static final long serialVersionUID = 1L;
    private static final int LINES = 1000;

    private record Line(String item, int quantity) implements Serializable {}

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
            throws ServletException, IOException {
        Line[] cart = new Line[LINES];
        for (int i = 0; i < LINES; i++) {
            cart[i] = new Line("item " + i, i);
        }
        try {
            Reply.send(response, "restored " + restore(save(cart)).length + " lines");
        } catch (ClassNotFoundException e) {
            throw new ServletException(e);
        }
    }

    private static byte[] save(Line[] cart) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(cart);
        }
        return bytes.toByteArray();
    }

    private static Line[] restore(byte[] bytes) throws IOException, ClassNotFoundException {
        try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
            return (Line[]) in.readObject();
        }
    }
}
