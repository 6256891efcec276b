package trade.web;

import java.util.regex.Pattern;
import javax.servlet.http.HttpServletRequest;
import trade.domain.Refusal;

/** Checked access to a request's parameters. */
final class Form {
    private static final int LONGEST = 80;
    private static final Pattern QUANTITY = Pattern.compile("[1-9]\\d{0,5}");

    private Form() {}

    static String text(HttpServletRequest request, String name) {
        String value = request.getParameter(name);
        if (value == null || value.isEmpty() || value.length() > LONGEST) {
            throw new Refusal("give the parameter '" + name + "', of 1 to " + LONGEST + " characters");
        }
        return value;
    }

    static long quantity(HttpServletRequest request) {
        String value = text(request, "quantity");
        if (!QUANTITY.matcher(value).matches()) {
            throw new Refusal("quantity is '" + value + "': give a whole number from 1 to 999999");
        }
        return Long.parseLong(value);
    }
}
