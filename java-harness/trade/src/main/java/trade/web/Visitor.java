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
        Visitor visitor = new Visitor(account, user);
        request.setAttribute(ATTRIBUTE, visitor);
        request.getSession().setAttribute(ATTRIBUTE, visitor);
    }

    static void signOut(HttpServletRequest request) {
        request.removeAttribute(ATTRIBUTE);
        HttpSession session = request.getSession(false);
        try {
            if (session != null) {
                session.invalidate();
            }
        } catch (IllegalStateException e) {
            // Another request of the same session has just signed out.
        }
    }

    /**
     * Copies the session's visitor to the request, which then has one to its end even if another request signs out.
     * Returns whether there is one.
     */
    static boolean recognize(HttpServletRequest request) {
        HttpSession session = request.getSession(false);
        try {
            request.setAttribute(ATTRIBUTE, session == null ? null : session.getAttribute(ATTRIBUTE));
        } catch (IllegalStateException e) {
            return false;
        }
        return of(request) != null;
    }

    /** Null when nobody is signed in. */
    public static Visitor of(HttpServletRequest request) {
        return (Visitor) request.getAttribute(ATTRIBUTE);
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
