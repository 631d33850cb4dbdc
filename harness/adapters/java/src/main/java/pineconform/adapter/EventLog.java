package pineconform.adapter;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What the probes of one job record. */
final class EventLog {
    /** Static because the engine's operator factories take no arguments. */
    private static volatile EventLog current;

    private final List<Map<String, Object>> events = new ArrayList<>();

    private EventLog() {}

    /** Makes the log that probes initialised from now on will write to. */
    static EventLog start() {
        current = new EventLog();
        return current;
    }

    static EventLog current() {
        return current;
    }

    synchronized void add(Map<String, Object> event) {
        events.add(event);
    }

    synchronized List<Map<String, Object>> all() {
        return List.copyOf(events);
    }
}
