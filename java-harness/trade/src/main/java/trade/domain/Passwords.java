package trade.domain;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;

/** The stored form of a password. One round of hashing: the accounts are make-believe. */
public final class Passwords {
    private Passwords() {}

    public static String digest(String user, String password) {
        try {
            byte[] salted = (user + ':' + password).getBytes(StandardCharsets.UTF_8);
            return Base64.getEncoder().encodeToString(MessageDigest.getInstance("SHA-256").digest(salted));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JDK has SHA-256", e);
        }
    }
}
