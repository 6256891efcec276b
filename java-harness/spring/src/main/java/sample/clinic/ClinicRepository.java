package sample.clinic;

import java.util.List;
import java.util.Optional;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.stereotype.Repository;

/** The tables owner and pet. */
@Repository
public class ClinicRepository {
    private static final int OWNERS = 10;
    private static final int PETS_EACH = 2;
    private static final RowMapper<Owner> OWNER =
            (row, number) -> new Owner(row.getInt("id"), row.getString("name"), row.getString("city"));
    private static final RowMapper<Pet> PET =
            (row, number) -> new Pet(row.getInt("id"), row.getString("name"), row.getString("kind"));

    private final JdbcTemplate jdbc;

    public ClinicRepository(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    public void fill() {
        jdbc.execute("DROP TABLE IF EXISTS pet, owner");
        jdbc.execute("CREATE TABLE owner (id INT PRIMARY KEY, name VARCHAR(40), city VARCHAR(80))");
        jdbc.execute("CREATE TABLE pet (id INT PRIMARY KEY, owner_id INT, name VARCHAR(40), kind VARCHAR(10))");
        jdbc.execute("CREATE INDEX pet_owner ON pet (owner_id)");
        for (int owner = 1; owner <= OWNERS; owner++) {
            jdbc.update("INSERT INTO owner VALUES (?, ?, 'Lisbon')", owner, "Owner " + owner);
        }
        for (int pet = 1; pet <= OWNERS * PETS_EACH; pet++) {
            int owner = (pet - 1) / PETS_EACH + 1;
            jdbc.update("INSERT INTO pet VALUES (?, ?, ?, ?)", pet, owner, "Pet " + pet, pet % 2 == 0 ? "dog" : "cat");
        }
    }

    public List<Owner> findOwners() {
        return jdbc.query("SELECT id, name, city FROM owner ORDER BY id", OWNER);
    }

    public Optional<Owner> findOwner(int id) {
        return jdbc.query("SELECT id, name, city FROM owner WHERE id = ?", OWNER, id).stream().findFirst();
    }

    public List<Pet> findPets(int owner) {
        return jdbc.query("SELECT id, name, kind FROM pet WHERE owner_id = ? ORDER BY id", PET, owner);
    }

    /** Its SQL holds a string and a number as literals. */
    public int countCats() {
        return jdbc.queryForObject("SELECT COUNT(*) FROM pet WHERE kind = 'cat' AND id < 1000", Integer.class);
    }

    public void move(int owner, String city) {
        jdbc.update("UPDATE owner SET city = ? WHERE id = ?", city, owner);
    }
}
