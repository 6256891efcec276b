package harness.load;

import harness.launch.Options;
import harness.launch.Program;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;

/**
 * Runs one load for each line of options on standard input, and answers each with {@code ok} or the first error. A
 * short load from a new JVM would mostly measure that JVM's own warm-up.
 */
public final class Series {
    private Series() {}

    public static void main(String[] arguments) {
        Program.run(arguments, options -> {
            options.rejectUnknown();
            BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
            for (String line = orders.readLine(); line != null; line = orders.readLine()) {
                Plan plan = new Plan(new Options(line.split("\t")));
                Result result = LoadGenerator.run(plan);
                LoadGenerator.save(plan, result);
                System.out.println(result.firstError == null ? "ok" : result.firstError.replace('\n', ' '));
            }
            return 0;
        });
    }
}
