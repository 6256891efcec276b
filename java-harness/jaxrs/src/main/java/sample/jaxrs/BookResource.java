package sample.jaxrs;

import jakarta.ws.rs.GET;
import jakarta.ws.rs.NotFoundException;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;

/** Books 1 to 100. */
@Path("books")
@Produces(MediaType.TEXT_PLAIN)
public class BookResource {
    private static final int BOOKS = 100;

    @GET
    @Path("{id: [0-9]+}")
    public String book(@PathParam("id") int id) {
        if (id < 1 || id > BOOKS) {
            throw new NotFoundException();
        }
        return "book " + id + "\n";
    }

    /** A sub-resource locator: the rest of the path is matched against what it returns. */
    @Path("{id}/chapters")
    public ChapterResource chapters(@PathParam("id") int id) {
        return new ChapterResource(id);
    }
}
