package pineconform.adapter;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import page.liam.pine.CancellationToken;
import page.liam.pine.Engine;
import page.liam.pine.OpTrace;
import page.liam.pine.PineErrors;
import page.liam.pine.ResourceManager;
import page.liam.pine.ResourceProvider;
import page.liam.pine.StaticResourceProvider;
import pineconform.adapter.Failure.Phase;

/** One loaded engine, driven with the calls that RunCli makes. What RunCli would not catch is a crash. */
final class Session implements AutoCloseable {
    private final ResourceManager manager = new ResourceManager(null);
    /** The job's static resources. The engine's provider reads this map, so it sees a refresh. */
    private final Map<String, Object> values = new LinkedHashMap<>();

    private final Engine engine;
    private boolean engineClosed;

    /** Loads an engine; {@code resources} is null if the job has none. */
    Session(String config, String resources) throws Failure {
        try {
            engine = createEngine(config.getBytes(UTF_8), resources);
        } catch (Failure failure) {
            manager.stop();
            throw failure;
        }
    }

    /** Adds the resource type that RunCli has and the library lacks. */
    static void registerStaticResource() {
        ResourceManager.registerFactory("static", (params, metrics) -> () -> params.get("value"));
    }

    private Engine createEngine(byte[] config, String resources) throws Failure {
        try {
            return Engine.create(config, startResources(config, resources));
        } catch (PineErrors.ConfigError | PineErrors.RegistryError | PineErrors.ValidationError e) {
            throw new Failure(Phase.LOAD, e);
        } catch (RuntimeException | Error e) {
            throw new Failure(Phase.CRASH, e);
        }
    }

    private ResourceProvider startResources(byte[] config, String resources) throws Failure {
        try {
            manager.loadFromConfig(config);
            manager.start();
        } catch (Exception e) {
            throw new Failure(Phase.LOAD, e);
        }
        if (resources == null) {
            return manager;
        }
        setResources(resources);
        return new StaticResourceProvider(values);
    }

    /** Takes the text of a {@code -static-resources} file, for the requests that follow. */
    void setResources(String text) throws Failure {
        try {
            Map<String, Object> read = EngineJson.readObject(text);
            values.clear();
            if (read != null) {
                values.putAll(read);
            }
        } catch (IOException e) {
            throw new Failure(Phase.LOAD, e);
        }
    }

    /** Runs one request, and gives its entry in the reply's results. To {@code keep} is for {@link #writeAgain}. */
    Map<String, Object> execute(String text, OptionalLong cancelAfterMs, boolean showRequest, boolean keep) {
        Map<String, Object> entry = new LinkedHashMap<>(Map.of("warnings", List.of(), "snapshots", Map.of()));
        try {
            Map<String, Object> request = parse(text);
            Engine.Result result = run(request, cancelAfterMs);
            if (showRequest) {
                entry.put("request_after", Values.copy(request));
            }
            entry.put("trace", trace(result));
            entry.put("warnings", warnings(result));
            entry.put("snapshots", snapshots(result));
            if (result.error != null) {
                throw new Failure(Phase.EXECUTE, result.error);
            }
            entry.put("output", EngineJson.write(result));
            if (keep) {
                entry.put("output_after", result);
            }
        } catch (Failure failure) {
            entry.put("error", failure.toJson());
        } catch (IOException | RuntimeException | Error e) {
            entry.put("error", new Failure(Phase.CRASH, e).toJson());
        }
        return entry;
    }

    /** Turns the result that an entry has kept into text, as it is now. */
    static void writeAgain(Map<String, Object> entry) {
        if (entry.get("output_after") instanceof Engine.Result kept) {
            try {
                entry.put("output_after", EngineJson.write(kept));
            } catch (IOException e) {
                entry.put("output_after", e.toString());
            }
        }
    }

    private static Map<String, Object> parse(String request) throws Failure, IOException {
        try {
            return EngineJson.readObject(request);
        } catch (JsonProcessingException e) {
            throw new Failure(Phase.REQUEST, e);
        }
    }

    @SuppressWarnings("unchecked") // RunCli casts without checking too, so a misshapen request fails alike.
    private Engine.Result run(Map<String, Object> request, OptionalLong cancelAfterMs) throws Failure {
        var common = (Map<String, Object>) request.getOrDefault("common", Collections.emptyMap());
        var items = (List<Map<String, Object>>) request.getOrDefault("items", Collections.emptyList());

        CancellationToken token = CancellationToken.create();
        var timer = new CompletableFuture<Void>();
        cancelAfterMs.ifPresent(ms -> {
            timer.thenRun(token::cancel);
            timer.completeOnTimeout(null, ms, TimeUnit.MILLISECONDS);
        });
        try {
            return engine.execute(token, common, items);
        } catch (PineErrors.ValidationError e) {
            throw new Failure(Phase.REQUEST, e);
        } finally {
            timer.cancel(false);
        }
    }

    private static List<String> warnings(Engine.Result result) {
        // Copied first: after a failure, operators that are still running may add to the engine's list.
        return new ArrayList<>(result.warnings).stream()
                .map(warning -> "operator \"" + warning.operator + "\": " + warning.err.getMessage())
                .toList();
    }

    private static List<Map<String, Object>> trace(Engine.Result result) {
        return result.trace.stream()
                .map(entry -> Map.<String, Object>of("operator", entry.name, "skipped", entry.skipped))
                .toList();
    }

    private static Map<String, Object> snapshots(Engine.Result result) {
        Map<String, Object> byOperator = new LinkedHashMap<>();
        for (OpTrace trace : result.trace) {
            if (trace.inputSnapshot != null || trace.outputSnapshot != null) {
                Map<String, Object> pair = new LinkedHashMap<>();
                pair.put("input", Values.copy(trace.inputSnapshot));
                pair.put("output", Values.copy(trace.outputSnapshot));
                byOperator.put(trace.name, pair);
            }
        }
        return byOperator;
    }

    void closeEngine() {
        engineClosed = true;
        engine.close();
    }

    /** Releases what the job left open. */
    @Override
    public void close() {
        if (!engineClosed) {
            closeEngine();
        }
        manager.stop();
    }
}
