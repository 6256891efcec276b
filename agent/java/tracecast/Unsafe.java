package tracecast;

import java.lang.reflect.Field;

/**
 * What the probe class is compiled against. This class is never loaded: the agent puts the name of
 * the running JDK's own {@code Unsafe} in its place, which differs between Java 8 and later ones.
 */
public final class Unsafe {
    private Unsafe() {}

    public static native Unsafe getUnsafe();

    public native long objectFieldOffset(Field field);

    public native long getLong(Object base, long offset);

    public native long getLongVolatile(Object base, long offset);

    public native void putByte(Object base, long offset, byte value);

    public native void putInt(Object base, long offset, int value);

    public native void putLong(Object base, long offset, long value);

    public native void storeFence();
}
