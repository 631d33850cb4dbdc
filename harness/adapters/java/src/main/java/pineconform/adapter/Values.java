package pineconform.adapter;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Copies of values, which later writes by the engine cannot reach. */
final class Values {
    /** The order of the other languages. Java's own, by UTF-16 unit, differs above U+FFFF. */
    private static final Comparator<String> BY_CODE_POINT =
            Comparator.comparing(name -> name.codePoints().toArray(), Arrays::compare);

    private Values() {}

    /** A deep copy that Jackson can always write: it quotes non-finite numbers, and other objects become text. */
    static Object copy(Object value) {
        return switch (value) {
            case null -> null;
            case Map<?, ?> map -> copyRow(map);
            case Collection<?> elements -> {
                List<Object> list = new ArrayList<>(elements.size());
                elements.forEach(element -> list.add(copy(element)));
                yield list;
            }
            case Number number -> number;
            case Boolean flag -> flag;
            default -> value.toString();
        };
    }

    static Map<String, Object> copyRow(Map<?, ?> row) {
        Map<String, Object> copied = new LinkedHashMap<>();
        row.forEach((field, value) -> copied.put(String.valueOf(field), copy(value)));
        return copied;
    }

    static List<String> sorted(Collection<String> names) {
        return names.stream().sorted(BY_CODE_POINT).toList();
    }
}
