package sample.clinic;

import java.util.List;
import java.util.Optional;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Owners and their pets, as JSON. */
@RestController
@RequestMapping("/owners")
public class OwnerController {
    private final ClinicService clinic;

    public OwnerController(ClinicService clinic) {
        this.clinic = clinic;
    }

    @GetMapping
    public List<Household> list() {
        return clinic.households();
    }

    @GetMapping("/{id}")
    public Household show(@PathVariable int id) {
        return found(clinic.household(id));
    }

    @GetMapping("/{id}/pets/{kind}")
    public Pet pet(@PathVariable int id, @PathVariable String kind) {
        return found(clinic.pet(id, kind));
    }

    @PostMapping("/{id}/city")
    public Owner move(@PathVariable int id, @RequestParam String city) {
        return found(clinic.move(id, city));
    }

    private static <T> T found(Optional<T> result) {
        return result.orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND));
    }
}
