package io.helidon.webserver.http;

public abstract class ErrorHandlers {}
