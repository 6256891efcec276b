package sample.clinic.pages;

import java.util.List;
import org.springframework.data.jpa.repository.EntityGraph;
import org.springframework.data.jpa.repository.JpaRepository;

/** The table visit. */
public interface Visits extends JpaRepository<Visit, Integer> {
    @EntityGraph(attributePaths = {"patient", "vet"})
    List<Visit> findByPatientClientIdOrderByHeld(int client);

    @EntityGraph(attributePaths = {"patient", "vet"})
    List<Visit> findTop40ByVetOrderById(Vet vet);
}
