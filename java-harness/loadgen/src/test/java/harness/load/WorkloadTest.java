package harness.load;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import harness.launch.UsageException;
import java.util.Collections;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WorkloadTest {
    private static final int DRAWS = 100_000;

    @Test
    void theMixFollowsItsWeights() {
        Map<String, Long> paths = draw(new TradeWorkload("home=3,account=0,portfolio=1"), true);
        assertEquals(2, paths.size());
        assertEquals(0.75, paths.get("/trade/app?action=home") / (double) DRAWS, 0.01);
    }

    @Test
    void aUserWithNoSessionLogsIn() {
        assertEquals("[/trade/app?action=login]", draw(new TradeWorkload("home=1"), false).keySet().toString());
    }

    @Test
    void aRangeIncludesBothEnds() {
        Workload workload = new PathWorkload(Collections.singletonList("pet=1:/pets/{2..4}/name"));
        assertEquals("[/pets/2/name, /pets/3/name, /pets/4/name]", draw(workload, false).keySet().toString());
    }

    @Test
    void aPostSendsItsQueryAsAForm() {
        Workload workload = new PathWorkload(Collections.singletonList("token=1:POST:/token?id={7..7}&a=?"));
        Request request = workload.next(new SplittableRandom(1), false);
        assertEquals("/token id=7&a=?", request.path + " " + request.form);
    }

    @Test
    void wrongWorkloadsAreRefused() {
        for (String mix : new String[] {"", "home", "hom=1", "home=-1", "home=0", "login=1"}) {
            assertThrows(UsageException.class, () -> new TradeWorkload(mix), mix);
        }
        for (String path : new String[] {"/a", "a=1:b", "a=x:/b", "a=1:/{4..2}", "a=1:/{id}", "a=1:/b c"}) {
            assertThrows(UsageException.class, () -> new PathWorkload(Collections.singletonList(path)), path);
        }
    }

    private static Map<String, Long> draw(Workload workload, boolean hasSession) {
        SplittableRandom random = new SplittableRandom(1);
        return Stream.generate(() -> workload.next(random, hasSession).path)
                .limit(DRAWS)
                .collect(Collectors.groupingBy(path -> path, TreeMap::new, Collectors.counting()));
    }
}
