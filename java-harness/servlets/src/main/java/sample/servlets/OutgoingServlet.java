package sample.servlets;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;

/** Asks for /work over HTTP: of this server, or of the loopback port in the parameter {@code port}. */
final class OutgoingServlet extends HttpServlet {
    private static final long serialVersionUID = 1L;

    private transient HttpClient client;

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
            throws ServletException, IOException {
        String other = request.getParameter("port");
        int port = other == null ? request.getLocalPort() : Integer.parseInt(other);
        Work work = Work.of(request);
        String query = "?cpu=" + work.cpuMillis() + "&sleep=" + work.sleepMillis();
        URI target = URI.create("http://127.0.0.1:" + port + "/work" + query);
        switch (String.valueOf(request.getPathInfo())) {
            case "/url-connection" -> Reply.send(response, "remote " + byUrlConnection(target).strip());
            case "/http-client" -> Reply.send(response, "remote " + byHttpClient(target).strip());
            default -> response.sendError(HttpServletResponse.SC_NOT_FOUND);
        }
    }

    private static String byUrlConnection(URI target) throws IOException {
        try (InputStream body = target.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            return new String(body.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    private String byHttpClient(URI target) throws ServletException, IOException {
        try {
            return client().send(HttpRequest.newBuilder(target).build(), HttpResponse.BodyHandlers.ofString()).body();
        } catch (InterruptedException e) {
            throw new ServletException(e);
        }
    }

    /** Made at first use, because making one is slow. Its own threads then start inside a request, as is usual. */
    private synchronized HttpClient client() {
        if (client == null) {
            client = HttpClient.newBuilder()
                    .version(HttpClient.Version.HTTP_1_1)
                    .proxy(HttpClient.Builder.NO_PROXY)
                    .build();
        }
        return client;
    }
}
