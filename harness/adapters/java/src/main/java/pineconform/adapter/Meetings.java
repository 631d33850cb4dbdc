package pineconform.adapter;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Counts the calls of meet that the probes of one job have made, by place. */
final class Meetings {
    private static final Duration LIMIT = Duration.ofSeconds(5);

    /** Static because the engine's operator factories take no arguments. */
    private static volatile Meetings current;

    private final Map<String, Integer> arrivals = new ConcurrentHashMap<>();

    private Meetings() {}

    static void start() {
        current = new Meetings();
    }

    static Meetings current() {
        return current;
    }

    /** Waits until a whole party has come to the place, and says whether it did in time. */
    boolean meet(String place, int party) throws InterruptedException {
        int awaited = Math.ceilDiv(arrivals.merge(place, 1, Integer::sum), party) * party;
        long start = System.nanoTime();
        while (arrivals.get(place) < awaited) {
            if (System.nanoTime() - start > LIMIT.toNanos()) {
                return false;
            }
            Thread.sleep(1);
        }
        return true;
    }
}
