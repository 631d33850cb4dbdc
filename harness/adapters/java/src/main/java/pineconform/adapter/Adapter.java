package pineconform.adapter;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import page.liam.pine.Engine;
import page.liam.pine.operators.AllOperators;

/** Serves the protocol of docs/adapters.md over Pineapple's Java engine. */
public final class Adapter {
    private static final int PROTOCOL_VERSION = 1;
    private static final List<String> FEATURES = List.of(
            "probe", "close", "cancel", "refresh",
            "batch_columns", "typed_values", "templated_probe", "rendezvous", "trace", "request_after", "audit");

    /** For messages only. Its limits are lifted so that a large case meets the engine's limits, not ours. */
    private static final ObjectMapper WIRE = new ObjectMapper(JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
            .streamWriteConstraints(StreamWriteConstraints.builder().maxNestingDepth(Integer.MAX_VALUE).build())
            .build());

    private Adapter() {}

    /** Serves the built-in operators, and those that {@code registerOperators} adds, and exits when stdin ends. */
    public static void serve(Runnable registerOperators) {
        // Both paths call exit, because an operator may have left a thread running.
        try {
            AllOperators.ensureRegistered();
            registerOperators.run();
            Probe.register();
            Session.registerStaticResource();
            answerJobs();
            System.exit(0);
        } catch (Throwable e) {
            e.printStackTrace();
            System.exit(2);
        }
    }

    private static void answerJobs() throws IOException {
        send(Map.of(
                "pine_adapter", PROTOCOL_VERSION,
                "engine", "java",
                "version", engineVersion(),
                "features", FEATURES));
        var jobs = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = jobs.readLine(); line != null; line = jobs.readLine()) {
            if (!line.isBlank()) {
                JsonNode job = WIRE.readTree(line);
                send(job.has("audit") ? Audit.withLives(job.get("audit"), () -> Job.run(job)) : Job.run(job));
            }
        }
    }

    private static void send(Map<String, Object> message) throws IOException {
        // One write, so that a Lua print from an operator that outlived its request cannot split the line.
        System.out.write(("\n" + WIRE.writeValueAsString(message) + "\n").getBytes(UTF_8));
        if (System.out.checkError()) { // This flushes.
            throw new IOException("cannot write to stdout");
        }
    }

    /** The engine has no version constant, but Maven records the version in its jar. */
    private static String engineVersion() throws IOException {
        var properties = new Properties();
        try (InputStream in = Engine.class.getResourceAsStream("/META-INF/maven/page.liam/pine/pom.properties")) {
            if (in != null) {
                properties.load(in);
            }
        }
        return properties.getProperty("version", "unknown");
    }
}
