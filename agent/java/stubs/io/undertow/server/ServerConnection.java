package io.undertow.server;

import org.xnio.XnioWorker;

public abstract class ServerConnection {
    public abstract XnioWorker getWorker();
}
