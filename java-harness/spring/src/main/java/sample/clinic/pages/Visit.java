package sample.clinic.pages;

import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import java.time.LocalDate;

/** One treatment. */
@Entity
public class Visit {
    @Id
    private int id;

    private LocalDate held;

    private String notes;

    private int fee;

    @ManyToOne(fetch = FetchType.LAZY)
    private Patient patient;

    @ManyToOne(fetch = FetchType.LAZY)
    private Vet vet;

    public int getId() {
        return id;
    }

    public LocalDate getHeld() {
        return held;
    }

    public String getNotes() {
        return notes;
    }

    public int getFee() {
        return fee;
    }

    public Patient getPatient() {
        return patient;
    }

    public Vet getVet() {
        return vet;
    }
}
