package sample.clinic.pages;

import org.springframework.data.jpa.repository.JpaRepository;

/** The table vet. */
public interface Vets extends JpaRepository<Vet, Integer> {}
