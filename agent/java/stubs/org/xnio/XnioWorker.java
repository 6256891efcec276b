package org.xnio;

import java.util.concurrent.Executor;

public abstract class XnioWorker implements Executor {}
