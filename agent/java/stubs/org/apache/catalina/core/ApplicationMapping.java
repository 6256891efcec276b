package org.apache.catalina.core;

import jakarta.servlet.http.HttpServletMapping;
import org.apache.catalina.mapper.MappingData;

public class ApplicationMapping {
    public ApplicationMapping(MappingData data) {}

    public native HttpServletMapping getHttpServletMapping();
}
