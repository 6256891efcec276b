package trade.web;

import java.math.BigDecimal;
import java.util.Locale;

/** Values as the views print them. */
public final class Html {
    private Html() {}

    public static String escape(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\"", "&quot;");
    }

    public static String money(BigDecimal amount) {
        return String.format(Locale.US, "$%,.2f", amount);
    }

    public static String change(BigDecimal percent) {
        String direction = percent.signum() < 0 ? "down" : "up";
        return String.format(Locale.US, "<span class=\"%s\">%+.2f%%</span>", direction, percent);
    }
}
