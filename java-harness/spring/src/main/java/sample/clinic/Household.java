package sample.clinic;

import java.util.List;

/** An owner with all of their pets. */
public record Household(Owner owner, List<Pet> pets) {}
