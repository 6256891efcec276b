package org.apache.payroll.web;

import com.github.nobody.lists.Lists;
import org.apache.payroll.rates.Rates;
import site.Site;

/** An application under a vendor's domain, with a module of its own and a library that nobody knows. */
public final class Payroll {
    private Payroll() {}

    static int payslip(String path) {
        return Rates.tax(Lists.sum(path.length())) > 0 ? 204 : 500;
    }

    public static void main(String[] args) throws Exception {
        Site.run(Payroll::payslip);
    }
}
