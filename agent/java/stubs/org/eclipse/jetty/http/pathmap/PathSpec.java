package org.eclipse.jetty.http.pathmap;

public interface PathSpec {
    String getDeclaration();
}
