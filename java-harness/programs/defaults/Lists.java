package com.github.nobody.lists;

/** A library of Payroll. */
public final class Lists {
    private Lists() {}

    public static int sum(int count) {
        int sum = 0;
        for (int i = 1; i <= count; i++) {
            sum += i;
        }
        return sum;
    }
}
