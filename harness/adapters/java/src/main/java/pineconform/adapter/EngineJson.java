package pineconform.adapter;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.Map;
import page.liam.pine.Engine;
import page.liam.pine.GoFormat;

/** Reads requests and writes results with the mapper that the engine's runner and server use. */
final class EngineJson {
    private static final ObjectMapper MAPPER = engineMapper();
    private static final TypeReference<Map<String, Object>> OBJECT = new TypeReference<>() {};

    private EngineJson() {}

    static Map<String, Object> readObject(String text) throws IOException {
        // RunCli reads bytes, and Jackson treats those differently from a string: it skips a byte order mark.
        return MAPPER.readValue(text.getBytes(UTF_8), OBJECT);
    }

    static String write(Engine.Result result) throws IOException {
        Map<String, Object> output = new LinkedHashMap<>();
        output.put("common", result.common);
        output.put("items", result.items);
        return MAPPER.writeValueAsString(output);
    }

    /** The factory is package-private. A mapper of our own would hide faults in how the engine writes numbers. */
    private static ObjectMapper engineMapper() {
        try {
            Method factory = GoFormat.class.getDeclaredMethod("createGoCompatMapper");
            factory.setAccessible(true);
            return (ObjectMapper) factory.invoke(null);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("cannot get this engine's JSON mapper", e);
        }
    }
}
