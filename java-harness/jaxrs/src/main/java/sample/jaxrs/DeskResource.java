package sample.jaxrs;

import jakarta.ws.rs.Consumes;
import jakarta.ws.rs.FormParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;
import java.util.UUID;

/** The endpoints that are not about books. */
@Path("/")
@Produces(MediaType.TEXT_PLAIN)
public class DeskResource {
    @GET
    @Path("health")
    public String health() {
        return "ok\n";
    }

    @GET
    @Path("loans/{loanId}")
    public String loan(@PathParam("loanId") UUID loanId) {
        return "loan " + loanId + "\n";
    }

    @POST
    @Path("echo")
    @Consumes(MediaType.APPLICATION_FORM_URLENCODED)
    public String echo(@FormParam("text") String text) {
        return text + "\n";
    }

    @GET
    @Path("fail")
    public String fail() {
        throw new IllegalStateException("this resource always fails");
    }
}
