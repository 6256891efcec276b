package org.apache.catalina;

public interface Container {
    Pipeline getPipeline();
}
