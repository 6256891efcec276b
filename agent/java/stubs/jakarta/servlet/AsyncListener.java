package jakarta.servlet;

public interface AsyncListener {
    void onComplete(AsyncEvent event);

    void onTimeout(AsyncEvent event);

    void onError(AsyncEvent event);

    void onStartAsync(AsyncEvent event);
}
