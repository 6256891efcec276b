package sample.clinic.pages;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

/** Someone who treats animals. */
@Entity
public class Vet {
    @Id
    private int id;

    private String name;

    private String specialty;

    public int getId() {
        return id;
    }

    public String getName() {
        return name;
    }

    public String getSpecialty() {
        return specialty;
    }
}
