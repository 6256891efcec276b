package io.undertow.server;

import io.undertow.util.AttachmentKey;
import io.undertow.util.HeaderMap;
import io.undertow.util.HttpString;
import java.util.concurrent.Executor;

public abstract class HttpServerExchange {
    public abstract HttpString getRequestMethod();

    public abstract String getRequestScheme();

    public abstract String getRequestURI();

    public abstract String getRequestPath();

    public abstract boolean isHostIncludedInRequestURI();

    public abstract String getResolvedPath();

    public abstract String getQueryString();

    public abstract HeaderMap getRequestHeaders();

    public abstract int getStatusCode();

    public abstract <T> T getAttachment(AttachmentKey<T> key);

    public abstract ServerConnection getConnection();

    public abstract boolean isDispatched();

    public abstract Executor getDispatchExecutor();

    public abstract HttpServerExchange setDispatchExecutor(Executor executor);

    public abstract HttpServerExchange addExchangeCompleteListener(ExchangeCompletionListener listener);
}
