package trade.domain;

/** How to reach a customer. */
public final class Profile {
    private final String fullName;
    private final String email;
    private final String address;

    public Profile(String fullName, String email, String address) {
        this.fullName = fullName;
        this.email = email;
        this.address = address;
    }

    public String getFullName() {
        return fullName;
    }

    public String getEmail() {
        return email;
    }

    public String getAddress() {
        return address;
    }
}
