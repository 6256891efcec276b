package sample.jaxrs;

import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;

/** The chapters of one book. */
@Produces(MediaType.TEXT_PLAIN)
public class ChapterResource {
    private final int book;

    ChapterResource(int book) {
        this.book = book;
    }

    @GET
    public String list() {
        return "chapters of book " + book + "\n";
    }

    @GET
    @Path("{title}")
    public String chapter(@PathParam("title") String title) {
        return "chapter " + title + " of book " + book + "\n";
    }
}
