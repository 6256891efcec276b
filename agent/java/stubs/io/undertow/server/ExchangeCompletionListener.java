package io.undertow.server;

public interface ExchangeCompletionListener {
    void exchangeEvent(HttpServerExchange exchange, NextListener next);

    interface NextListener {
        void proceed();
    }
}
