package sample.clinic;

import java.util.UUID;
import java.util.concurrent.Callable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** The endpoints that answer in plain text. */
@RestController
public class DeskController {
    private final ClinicService clinic;

    public DeskController(ClinicService clinic) {
        this.clinic = clinic;
    }

    @GetMapping("/visits/{visitId}")
    public String visit(@PathVariable UUID visitId) {
        return "visit " + visitId + "\n";
    }

    @GetMapping("/cats")
    public String cats() {
        return clinic.countCats() + " cats\n";
    }

    @GetMapping("/cats/later")
    public Callable<String> catsLater() {
        return this::cats;
    }

    @PostMapping("/echo")
    public String echo(@RequestBody String body) {
        return body + "\n";
    }

    @GetMapping("/fail")
    public String fail() {
        throw new IllegalStateException("this endpoint always fails");
    }
}
