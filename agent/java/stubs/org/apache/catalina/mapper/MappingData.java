package org.apache.catalina.mapper;

public class MappingData {}
