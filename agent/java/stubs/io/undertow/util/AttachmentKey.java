package io.undertow.util;

public abstract class AttachmentKey<T> {}
