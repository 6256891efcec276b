package sample.clinic.pages;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.OneToMany;
import jakarta.persistence.OrderBy;
import java.util.List;

/** Someone who brings animals. */
@Entity
public class Client {
    @Id
    private int id;

    private String name;

    private String address;

    @OneToMany(mappedBy = "client")
    @OrderBy
    private List<Patient> patients;

    public int getId() {
        return id;
    }

    public String getName() {
        return name;
    }

    public String getAddress() {
        return address;
    }

    public List<Patient> getPatients() {
        return patients;
    }
}
