package pineconform.adapter;

import java.util.Iterator;
import java.util.LinkedHashMap;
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

    double[] floats() {
        List<?> list = as(List.class, value());
        return list.stream().mapToDouble(spelt -> Double.parseDouble(as(String.class, spelt))).toArray();
    }

    /** Reads a type's name and a value spelt in strings. Each scalar of the result is a Long, a Double or a String. */
    Object typed() {
        String kind = text();
        return switch (value()) {
            case null -> throw malformed();
            case List<?> list -> list.stream().map(element -> scalar(kind, element)).toList();
            case Map<?, ?> map -> {
                Map<Object, Object> entries = new LinkedHashMap<>();
                map.forEach((key, element) -> entries.put(key, scalar(kind, element)));
                yield entries;
            }
            case Object spelt -> scalar(kind, spelt);
        };
    }

    private Object scalar(String kind, Object spelt) {
        String text = as(String.class, spelt);
        return switch (kind) {
            case "int64" -> Long.valueOf(text);
            case "float64" -> Double.valueOf(text);
            case "string" -> text;
            default -> throw malformed();
        };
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
