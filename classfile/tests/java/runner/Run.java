import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;

/**
 * Calls the scenarios of some classes: their public static methods without parameters. Prints each
 * one's name, outcome and probes. The first argument is "record", "fail", "quiet" or "hot".
 */
public final class Run {
    private static final int HOT_CALLS = 600;

    private Run() {}

    public static void main(String[] args) throws ReflectiveOperationException {
        boolean hot = args[0].equals("hot");
        Probe.failing = args[0].equals("fail");
        Probe.recording = Probe.failing || args[0].equals("record");
        StringBuilder report = new StringBuilder();
        for (int i = 1; i < args.length; i++) {
            try {
                for (Method method : Class.forName(args[i]).getDeclaredMethods()) {
                    if (isScenario(method)) {
                        for (int call = 0; hot && call < HOT_CALLS; call++) outcome(method);
                        Probe.EVENTS.setLength(0);
                        report.append(line(args[i] + "." + method.getName(), outcome(method)));
                    }
                }
            } catch (LinkageError error) {
                report.append(line(args[i], "rejected: " + error));
            }
        }
        System.out.print(report);
    }

    private static boolean isScenario(Method method) {
        int flags = method.getModifiers();
        return Modifier.isPublic(flags) && Modifier.isStatic(flags) && method.getParameterCount() == 0;
    }

    private static String line(String name, String outcome) {
        return "\n" + name + "\t" + outcome.replaceAll("\\s+", " ") + "\t" + Probe.EVENTS + "\n";
    }

    private static String outcome(Method method) throws IllegalAccessException {
        try {
            return String.valueOf(method.invoke(null));
        } catch (InvocationTargetException wrapper) {
            StringBuilder text = new StringBuilder(wrapper.getCause().toString());
            for (StackTraceElement frame : wrapper.getCause().getStackTrace()) {
                if (frame.getClassName().contains("reflect")) break;
                text.append(" at ").append(frame);
            }
            return text.toString();
        }
    }
}
