package org.apache.catalina.valves;

import org.apache.catalina.Valve;

public abstract class ValveBase implements Valve {
    public ValveBase(boolean asyncSupported) {}

    public native Valve getNext();

    public native void setNext(Valve valve);

    protected native void initInternal();
}
