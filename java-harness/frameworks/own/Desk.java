package shop;

import java.util.List;
import java.util.stream.IntStream;
import truth.Http;
import truth.Load;
import truth.Truth;

/** A framework that only the rows of settings.toml describe. One thread serves all its tickets, each within the one before. */
final class Desk {
    static final class Ticket {
        private final String queue;
        private Truth.Request request;
        private Exception failure;

        Ticket(String queue) {
            this.queue = queue;
        }

        String queue() {
            return queue;
        }
    }

    void serve() throws InterruptedException {
        List<Ticket> tickets = IntStream.range(0, Load.CROWD).mapToObj(at -> new Ticket(at % 2 == 0 ? "sales" : "returns")).toList();
        tickets.forEach(this::open);
        Thread.sleep(Http.CART_MILLIS);
        for (int at = 0; at < tickets.size(); at += 2) {
            step(tickets.get(at), tickets.get(at + 1));
        }
    }

    void open(Ticket ticket) {
        ticket.request = Truth.begin("ticket " + ticket.queue);
    }

    void step(Ticket ticket, Ticket next) {
        ticket.request.work();
        if (next != null) {
            step(next, null);
            ticket.request.work();
            ticket.request.end();
        } else {
            ticket.failure = new IllegalStateException("no receipt");
            ticket.request.fail();
        }
        close(ticket);
        close(ticket);
    }

    void close(Ticket ticket) {}
}
