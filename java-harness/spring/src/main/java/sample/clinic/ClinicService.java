package sample.clinic;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** The clinic's use cases, each one database transaction. */
@Service
@Transactional
public class ClinicService {
    private final ClinicRepository repository;

    public ClinicService(ClinicRepository repository) {
        this.repository = repository;
    }

    public Optional<Household> household(int id) {
        return repository.findOwner(id).map(owner -> new Household(owner, repository.findPets(id)));
    }

    /** One query for the owners and one more for each of them: an N+1, left in for tools to find. */
    public List<Household> households() {
        List<Household> households = new ArrayList<>();
        for (Owner owner : repository.findOwners()) {
            households.add(new Household(owner, repository.findPets(owner.id())));
        }
        return households;
    }

    public Optional<Pet> pet(int owner, String kind) {
        return repository.findPets(owner).stream()
                .filter(pet -> pet.kind().equals(kind))
                .findFirst();
    }

    public int countCats() {
        return repository.countCats();
    }

    public Optional<Owner> move(int owner, String city) {
        repository.move(owner, city);
        return repository.findOwner(owner);
    }
}
