package io.undertow.util;

public abstract class HttpString {}
