package sample.clinic.pages;

import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import java.time.LocalDate;

/** An animal under care. */
@Entity
public class Patient {
    @Id
    private int id;

    private String name;

    private LocalDate born;

    @ManyToOne(fetch = FetchType.LAZY)
    private Client client;

    public int getId() {
        return id;
    }

    public String getName() {
        return name;
    }

    public LocalDate getBorn() {
        return born;
    }

    public Client getClient() {
        return client;
    }
}
