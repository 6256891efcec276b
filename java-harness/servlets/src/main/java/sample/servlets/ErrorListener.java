package sample.servlets;

import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.http.HttpServletResponse;

/** Ends an asynchronous request that has failed. With no listener, Jetty would leave it open until it timed out. */
final class ErrorListener implements AsyncListener {
    @Override
    public void onError(AsyncEvent event) {
        HttpServletResponse response = (HttpServletResponse) event.getAsyncContext().getResponse();
        response.setStatus(HttpServletResponse.SC_INTERNAL_SERVER_ERROR);
        event.getAsyncContext().complete();
    }

    @Override
    public void onStartAsync(AsyncEvent event) {}

    @Override
    public void onTimeout(AsyncEvent event) {}

    @Override
    public void onComplete(AsyncEvent event) {}
}
