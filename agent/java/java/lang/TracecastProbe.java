package java.lang;

import tracecast.ForceInline;
import tracecast.Unsafe;

/**
 * The methods that rewritten classes call. It lives in {@code java.lang}, where every class loader
 * and every module can see it.
 *
 * <p>It calls only native methods and those of Unsafe, which never gets probes, so no traced code
 * can run inside a probe. The methods that rewritten code calls are small enough to be inlined
 * anywhere. A depth of 0 means that the entry was not recorded.
 *
 * <p>The small helpers are forced inline. HotSpot gives a well-profiled method straight to C2, and
 * interprets it until C2 has time. After a change of classes that can be minutes, in which every
 * probe would call into the interpreter.
 *
 * <p>The sign of a method's or site's number says whether a request that keeps no calls must report
 * it too, and bit 29 marks the site of a lock. The number is a constant, so the compilers fold that away.
 */
public final class TracecastProbe {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long THREAD_ID = threadIdOffset();
    private static final long GATE = layout(0);
    private static final long GATE_MASK = layout(1);
    private static final long GATE_STRIDE = layout(2);
    private static final long LOG_ROWS = layout(3);
    private static final long LOG_ROW_MASK = layout(4);
    private static final long TICKER = layout(5);
    private static final int DEEPEST = (int) layout(6);
    private static final Class<?> CARRIER = carrierClass();

    // The lanes of the gate, which the agent's gate.rs explains. The one for unsampled requests
    // follows each of the first two. The one for locks is two after HOOKS.
    private static final int METHODS = 0;
    private static final int HOOKS = 2;
    private static final int HOOKS_ANYWHERE = 5;
    private static final int LANE_BITS = 12;
    private static final long LANE_MASK = (1 << LANE_BITS) - 1;

    // A row of the table for Java-side logging, which the agent's java_logging.rs explains.
    private static final int ROW_BYTES = 64;
    private static final int TICK = 8;
    private static final int LENGTHS_ADDRESS = 16;
    private static final int OPS_ADDRESS = 24;
    private static final int VALUES_ADDRESS = 32;
    private static final int LONGEST_OPS = 40;
    private static final int BASE = 48;

    private TracecastProbe() {}

    public static int enter(int method) {
        return isOpen(method >>> 31) ? enter0(method) : 0;
    }

    public static void exit(int depth) {
        if (depth != 0) {
            exit0(depth);
        }
    }

    public static int enterUntimed(int method) {
        return isOpen(method >>> 31) ? writeEntry(method) : 0;
    }

    public static void exitUntimed(int depth) {
        if (depth != 0) {
            writeReturn(depth);
        }
    }

    public static void thrown(int depth) {
        if (depth != 0) {
            thrown0(depth);
        }
    }

    public static void caught(int depth) {
        if (depth != 0) {
            caught0(depth);
        }
    }

    public static void executed(long count, int depth) {
        if (depth != 0 || inRequest()) {
            executed0(count, depth);
        }
    }

    public static int enterHook(int site, Object self, Object first, Object second) {
        return isOpen(HOOKS + (site >>> 31) + (site >>> 28 & 2)) ? enterHook0(site, self, first, second) : 0;
    }

    public static int enterAlways(int site, Object self, Object first, Object second) {
        return count(HOOKS_ANYWHERE) != 0 ? enterHook0(site, self, first, second) : 0;
    }

    public static void exitHook(
            Object result, int site, int depth, Object self, Object first, Object second) {
        if (depth != 0) {
            exitHook0(result, site, depth, self, first, second);
        }
    }

    public static void thrownHook(
            Throwable error, int site, int depth, Object self, Object first, Object second) {
        if (depth != 0) {
            thrownHook0(error, site, depth, self, first, second);
        }
    }

    public static void locked(Object monitor) {
        if (inRequest()) {
            locked0(monitor);
        }
    }

    public static void unlocking(Object monitor) {
        if (inRequest()) {
            unlocking0(monitor);
        }
    }

    public static void sleeping() {
        if (isOpen(HOOKS + 1)) {
            sleeping0();
        }
    }

    public static void woke() {
        if (isOpen(HOOKS + 1)) {
            woke0();
        }
    }

    /** For the wrapper of a native method, which is counted in a request or not. */
    public static native int enterNative(int method);

    public static native void exitNative(int ticket, boolean threw);

    private static int writeEntry(int method) {
        long row = LOG_ROWS + (threadId() & LOG_ROW_MASK) * ROW_BYTES;
        if (isShared(row)) {
            long lengths = word(word(row + LENGTHS_ADDRESS));
            int depth = depthAt(row, lengths);
            if (depth < DEEPEST && (int) lengths <= word(row + LONGEST_OPS)) {
                append(row, lengths, method << 1 | 1, 3);
                return depth + 1;
            }
        }
        return enter0(method);
    }

    /** The end of a segment's first call is the agent's business. */
    private static void writeReturn(int depth) {
        long row = LOG_ROWS + (threadId() & LOG_ROW_MASK) * ROW_BYTES;
        if (isShared(row)) {
            long lengths = word(word(row + LENGTHS_ADDRESS));
            if (depth == depthAt(row, lengths)
                    && depth > 1
                    && (int) lengths <= word(row + LONGEST_OPS)) {
                append(row, lengths, 0, 1);
                return;
            }
        }
        exit0(depth);
    }

    @ForceInline
    private static boolean isShared(long row) {
        return word(row) == threadId() && word(row + TICK) == UNSAFE.getLongVolatile(null, TICKER);
    }

    @ForceInline
    private static int depthAt(long row, long lengths) {
        return (int) word(row + BASE) + (int) lengths - 2 * (int) (lengths >>> 32);
    }

    /**
     * The writer may be looking, so the bytes come before the lengths that cover them. On x86-64 the
     * fence only holds the compiler to that; on Arm it is an instruction. The agent's log_tests.rs
     * has these steps too.
     */
    @ForceInline
    private static void append(long row, long lengths, int op, int opBytes) {
        long lengthsAddress = word(row + LENGTHS_ADDRESS);
        long valueAddress = word(row + VALUES_ADDRESS) + (lengths >>> 32);
        UNSAFE.putInt(null, word(row + OPS_ADDRESS) + (int) lengths, op);
        UNSAFE.putByte(null, valueAddress, (byte) 0);
        UNSAFE.storeFence();
        UNSAFE.putLong(null, lengthsAddress, lengths + (1L << 32 | opBytes));
    }

    @ForceInline
    private static long word(long address) {
        return UNSAFE.getLong(null, address);
    }

    /** Whether the thread may be in a request that keeps its calls. */
    @ForceInline
    private static boolean inRequest() {
        return isOpen(METHODS);
    }

    /** False means surely not. Threads share slots, so after true the native side decides. */
    @ForceInline
    private static boolean isOpen(int lane) {
        if (count(lane) == 0) {
            return false;
        }
        if (CARRIER == null) {
            return true;
        }
        return isNoCarrier(Thread.currentThread().getClass());
    }

    @ForceInline
    private static long count(int lane) {
        return word(GATE + (threadId() & GATE_MASK) * GATE_STRIDE) & LANE_MASK << LANE_BITS * lane;
    }

    @ForceInline
    private static boolean isNoCarrier(Class<?> type) {
        return type != CARRIER;
    }

    /**
     * On Java 21 to 23 a virtual thread poses as its carrier while it runs the scheduler's code,
     * and the native side cannot tell. Null on other versions, where the check compiles to nothing.
     */
    private static Class<?> carrierClass() {
        String version = System.getProperty("java.specification.version");
        if (!"21".equals(version) && !"22".equals(version) && !"23".equals(version)) {
            return null;
        }
        try {
            return Class.forName("jdk.internal.misc.CarrierThread", false, null);
        } catch (ClassNotFoundException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Reads the field, because a subclass can override {@code getId}. */
    @ForceInline
    private static long threadId() {
        return UNSAFE.getLong(Thread.currentThread(), THREAD_ID);
    }

    private static long threadIdOffset() {
        try {
            return UNSAFE.objectFieldOffset(Thread.class.getDeclaredField("tid"));
        } catch (NoSuchFieldException e) {
            throw new IllegalStateException(e);
        }
    }

    /**
     * Binds every native method, before any class is rewritten. Binding runs Java code, which
     * would enter the unbound probe again if that code were traced.
     */
    private static void link() {
        inRequest();
        isNoCarrier(Thread.currentThread().getClass());
        enter0(0);
        exit0(0);
        writeReturn(writeEntry(0));
        thrown0(0);
        caught0(0);
        executed0(0, 0);
        enterHook0(-1, null, null, null);
        exitHook0(null, -1, 0, null, null, null);
        thrownHook0(null, -1, 0, null, null, null);
        locked0(null);
        unlocking0(null);
        sleeping0();
        woke0();
        exitNative(enterNative(0), false);
    }

    /**
     * Passes through every probe, so that the compilers' profile has the branches that it takes.
     * The agent ignores the calls that reach it meanwhile.
     */
    private static void exercise(int depth, int calls) {
        for (int call = 0; call < calls; call++) {
            enter(0);
            exit(depth);
            enterUntimed(0);
            exitUntimed(depth);
            thrown(depth);
            caught(depth);
            executed(0, depth & call);
            enterHook(~(1 << 29), null, null, null);
            enterAlways(-1, null, null, null);
            exitHook(null, -1, depth, null, null, null);
            thrownHook(null, -1, depth, null, null, null);
            locked(null);
            unlocking(null);
            sleeping();
            woke();
            isNoCarrier(CARRIER);
        }
    }

    /** Makes empty traced calls, from which the agent learns what its probes cost. */
    private static void calibrate(int calls) {
        for (int call = 0; call < calls; call++) {
            exit(enter(1));
        }
    }

    private static void calibrateUntimed(int calls) {
        for (int call = 0; call < calls; call++) {
            exitUntimed(enterUntimed(1));
        }
    }

    /** The same for {@code probes=events}, where the JVM reports the calls of {@code nothing}. */
    private static void calibrateEvents(int calls) {
        for (int call = 0; call < calls; call++) {
            nothing();
        }
    }

    private static void nothing() {}

    /** Where the agent's tables are, and their sizes. */
    private static native long layout(int part);

    private static native int enter0(int method);

    private static native void exit0(int depth);

    private static native void thrown0(int depth);

    private static native void caught0(int depth);

    private static native void executed0(long count, int depth);

    private static native int enterHook0(int site, Object self, Object first, Object second);

    private static native void exitHook0(
            Object result, int site, int depth, Object self, Object first, Object second);

    private static native void thrownHook0(
            Throwable error, int site, int depth, Object self, Object first, Object second);

    private static native void locked0(Object monitor);

    private static native void unlocking0(Object monitor);

    private static native void sleeping0();

    private static native void woke0();
}
