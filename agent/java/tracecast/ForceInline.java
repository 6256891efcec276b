package tracecast;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Stands for the running JDK's own annotation, as {@link Unsafe} does for its class. */
@Retention(RetentionPolicy.RUNTIME)
public @interface ForceInline {}
