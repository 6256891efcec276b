package sample.clinic;

/** A customer of the clinic. */
public record Owner(int id, String name, String city) {}
