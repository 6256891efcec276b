package org.apache.payroll.rates;

/** A module of Payroll. */
public final class Rates {
    private Rates() {}

    public static int tax(int pay) {
        int tax = 0;
        for (int band = pay; band > 0; band /= 2) {
            tax += band % 7 + 1;
        }
        return tax;
    }
}
