package sample.clinic.pages;

import java.util.Optional;
import org.springframework.data.jpa.repository.EntityGraph;
import org.springframework.data.jpa.repository.JpaRepository;

/** The table client. */
public interface Clients extends JpaRepository<Client, Integer> {
    @EntityGraph(attributePaths = "patients")
    Optional<Client> findWithPatientsById(int id);
}
