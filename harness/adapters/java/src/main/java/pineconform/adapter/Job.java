package pineconform.adapter;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;

/** Loads an engine and takes it through a job's steps. A malformed job throws; engine errors go in the reply. */
final class Job {
    private Job() {}

    static Map<String, Object> run(JsonNode job) {
        JsonNode id = job.required("job");
        EventLog events = EventLog.start();
        Meetings.start();
        // The session is released after the events are taken, so they show only the closes that the job asked for.
        try (Session session = new Session(job.required("config").asText(), job.path("resources").textValue())) {
            List<Map<String, Object>> results = new ArrayList<>();
            List<String> closes = new ArrayList<>();
            for (JsonNode step : job.path("steps")) {
                switch (step.required("do").asText()) {
                    case "execute" -> results.addAll(executeTogether(session, step, job));
                    case "refresh" -> session.setResources(step.required("resources").asText());
                    case "close" -> {
                        if (job.has("audit")) {
                            closes.add(Audit.closeErrors(session::closeEngine));
                        } else {
                            session.closeEngine();
                        }
                    }
                    default -> throw new IllegalArgumentException("unknown step " + step.get("do"));
                }
            }
            results.forEach(Session::writeAgain);
            return Map.of("reply", id, "results", results, "events", events.all(), "closes", closes);
        } catch (Failure failure) {
            return Map.of("reply", id, "error", failure.toJson(), "results", List.of(), "events", events.all());
        }
    }

    private static List<Map<String, Object>> executeTogether(Session session, JsonNode step, JsonNode job) {
        OptionalLong cancelAfterMs = step.hasNonNull("cancel_after_ms")
                ? OptionalLong.of(step.get("cancel_after_ms").asLong())
                : OptionalLong.empty();
        boolean showRequests = job.path("show_requests").asBoolean();
        int repeats = job.path("audit").path("repeats").asInt();
        boolean keep = job.has("audit") && repeats == 0;
        Function<JsonNode, Map<String, Object>> execute = request ->
                Audit.withRepeats(repeats, () -> session.execute(request.asText(), cancelAfterMs, showRequests, keep));

        JsonNode requests = step.path("requests");
        if (requests.size() == 1) { // The usual case, which is faster without a change of thread.
            return List.of(execute.apply(requests.get(0)));
        }
        // Operators run on virtual threads. In an audit the rest does not, so that operators get all the carriers.
        Executor threads = repeats > 0 ? task -> new Thread(task).start() : Thread::startVirtualThread;
        List<CompletableFuture<Map<String, Object>>> running = new ArrayList<>();
        for (JsonNode request : requests) {
            running.add(CompletableFuture.supplyAsync(() -> execute.apply(request), threads));
        }
        return running.stream().map(CompletableFuture::join).toList();
    }
}
