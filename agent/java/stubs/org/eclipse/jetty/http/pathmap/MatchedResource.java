package org.eclipse.jetty.http.pathmap;

public class MatchedResource {
    public native PathSpec getPathSpec();
}
