package pineconform.adapter;

import java.util.Iterator;
import java.util.List;
import java.util.Map;

/** Reads the entries of a probe call from left to right, and throws at a missing or mistyped one. */
final class Arguments {
    private final Object script;
    private final Iterator<?> rest;

    Arguments(Object script) {
        this.script = script;
        this.rest = as(List.class, script).iterator();
    }

    Object value() {
        if (!rest.hasNext()) {
            throw malformed();
        }
        return rest.next();
    }

    String text() {
        return as(String.class, value());
    }

    Map<?, ?> row() {
        return as(Map.class, value());
    }

    int integer() {
        return toInt(value());
    }

    List<Integer> integers() {
        List<?> list = as(List.class, value());
        return list.stream().map(this::toInt).toList();
    }

    void end() {
        if (rest.hasNext()) {
            throw malformed();
        }
    }

    IllegalArgumentException malformed() {
        return new IllegalArgumentException("probe: malformed call " + script);
    }

    /** Saturates, because intValue would wrap a huge index round to a valid one. */
    private int toInt(Object value) {
        return (int) as(Number.class, value).doubleValue();
    }

    private <T> T as(Class<T> type, Object value) {
        if (!type.isInstance(value)) {
            throw malformed();
        }
        return type.cast(value);
    }
}
