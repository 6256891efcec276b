package sample.clinic;

/** An animal. */
public record Pet(int id, String name, String kind) {}
