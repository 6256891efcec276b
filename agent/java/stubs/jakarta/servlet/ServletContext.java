package jakarta.servlet;

public interface ServletContext {
    String getContextPath();
}
