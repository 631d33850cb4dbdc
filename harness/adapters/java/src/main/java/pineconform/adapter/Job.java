package pineconform.adapter;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/** Loads an engine and takes it through a job's steps. A malformed job throws; engine errors go in the reply. */
final class Job {
    private Job() {}

    static Map<String, Object> run(JsonNode job) {
        JsonNode id = job.required("job");
        EventLog events = EventLog.start();
        Meetings.start();
        boolean showRequests = job.path("show_requests").asBoolean();
        // The session is released after the events are taken, so they show only the closes that the job asked for.
        try (Session session = Session.load(job.required("config").asText(), job.path("resources").textValue())) {
            List<Map<String, Object>> results = new ArrayList<>();
            for (JsonNode step : job.path("steps")) {
                switch (step.required("do").asText()) {
                    case "execute" -> results.addAll(executeTogether(session, step, showRequests));
                    case "close" -> session.closeEngine();
                    default -> throw new IllegalArgumentException("unknown step " + step.get("do"));
                }
            }
            return Map.of("reply", id, "results", results, "events", events.all());
        } catch (Failure failure) {
            return Map.of("reply", id, "error", failure.toJson(), "results", List.of(), "events", events.all());
        }
    }

    private static List<Map<String, Object>> executeTogether(Session session, JsonNode step, boolean showRequests) {
        OptionalLong cancelAfterMs = step.hasNonNull("cancel_after_ms")
                ? OptionalLong.of(step.get("cancel_after_ms").asLong())
                : OptionalLong.empty();
        JsonNode requests = step.path("requests");
        if (requests.size() == 1) { // The usual case, which is faster without a change of thread.
            return List.of(session.execute(requests.get(0).asText(), cancelAfterMs, showRequests));
        }
        List<CompletableFuture<Map<String, Object>>> running = new ArrayList<>();
        for (JsonNode request : requests) {
            running.add(CompletableFuture.supplyAsync(
                    () -> session.execute(request.asText(), cancelAfterMs, showRequests), Thread::startVirtualThread));
        }
        return running.stream().map(CompletableFuture::join).toList();
    }
}
