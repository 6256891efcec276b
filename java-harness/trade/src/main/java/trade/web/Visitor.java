package trade.web;

import java.io.Serializable;
import java.util.ArrayList;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpSession;

/** What the HTTP session holds of a signed-in customer. */
public final class Visitor implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final String ATTRIBUTE = "visitor";
    private static final int RECENT_SYMBOLS = 8;

    private final int account;
    private final String user;
    private final ArrayList<String> recentSymbols = new ArrayList<>();

    private Visitor(int account, String user) {
        this.account = account;
        this.user = user;
    }

    static void signIn(HttpServletRequest request, int account, String user) {
        request.getSession().setAttribute(ATTRIBUTE, new Visitor(account, user));
    }

    /** Null when nobody is signed in. */
    public static Visitor of(HttpServletRequest request) {
        HttpSession session = request.getSession(false);
        return session == null ? null : (Visitor) session.getAttribute(ATTRIBUTE);
    }

    int getAccount() {
        return account;
    }

    public String getUser() {
        return user;
    }

    public synchronized String recentSymbols() {
        return String.join(" ", recentSymbols);
    }

    synchronized void remember(String symbol) {
        recentSymbols.remove(symbol);
        recentSymbols.add(0, symbol);
        if (recentSymbols.size() > RECENT_SYMBOLS) {
            recentSymbols.remove(RECENT_SYMBOLS);
        }
    }
}
