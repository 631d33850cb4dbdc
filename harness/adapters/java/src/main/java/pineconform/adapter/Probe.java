package pineconform.adapter;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import page.liam.pine.AdditiveWritesRowSet;
import page.liam.pine.CancellationToken;
import page.liam.pine.Closer;
import page.liam.pine.ConcurrentSafe;
import page.liam.pine.ConsumesRowSet;
import page.liam.pine.MetadataAware;
import page.liam.pine.MutatesRowSet;
import page.liam.pine.Operator;
import page.liam.pine.OperatorInput;
import page.liam.pine.OperatorOutput;
import page.liam.pine.OperatorParams;
import page.liam.pine.OperatorSchema;
import page.liam.pine.OperatorType;
import page.liam.pine.ParamSpec;
import page.liam.pine.PineErrors.OperatorException;
import page.liam.pine.Registry;

/** The scripted operator of docs/adapters.md. It avoids AbstractOperator, whose setMetadata is final. */
class Probe implements Operator, MetadataAware, Closer {
    private static final class Concurrent extends Probe implements ConcurrentSafe {}

    private static final class Additive extends Probe implements AdditiveWritesRowSet {}

    private static final class RowSet extends Probe implements ConsumesRowSet, MutatesRowSet {}

    private static final Map<String, ParamSpec> PARAMS = Map.of(
            "label", ParamSpec.optional("string", null, "Names the probe in events."),
            "calls", ParamSpec.optional("any", null, "What execute does, in order."),
            "fail_init", ParamSpec.optional("string", null, "Makes init fail with this text."),
            "fail_close", ParamSpec.optional("string", null, "Makes close fail with this text."),
            "number", ParamSpec.optionalTemplatable("int64", "A marker, for read_number."));

    private EventLog events;
    private Meetings meetings;
    private String label;
    private String closeFailure;
    private List<Calls.Call> calls;

    static void register() {
        register("transform_probe", OperatorType.TRANSFORM, Concurrent::new);
        register("transform_probe_bare", OperatorType.TRANSFORM, Probe::new);
        register("recall_probe", OperatorType.RECALL, Additive::new);
        register("recall_probe_bare", OperatorType.RECALL, Probe::new);
        register("filter_probe", OperatorType.FILTER, RowSet::new);
        register("merge_probe", OperatorType.MERGE, RowSet::new);
        register("reorder_probe", OperatorType.REORDER, RowSet::new);
        register("observe_probe", OperatorType.OBSERVE, Probe::new);
    }

    private static void register(String name, OperatorType type, Supplier<Operator> factory) {
        String description = "Makes the calls that its params list, and records what it saw.";
        Registry.registerGlobal(new OperatorSchema(name, type, description, PARAMS), factory);
    }

    @Override
    public void init(OperatorParams params) {
        events = EventLog.current();
        meetings = Meetings.current();
        label = params.getString("label", "");
        record("init", Map.of("params", Values.sorted(params.keys())));

        String initFailure = params.getString("fail_init");
        if (initFailure != null) {
            throw new IllegalArgumentException(initFailure);
        }
        closeFailure = params.getString("fail_close");
        calls = Calls.parseAll(params.get("calls"));
    }

    @Override
    public void setMetadata(
            List<String> commonInput, List<String> commonOutput, List<String> itemInput, List<String> itemOutput) {
        record("metadata", Map.of(
                "common_input", Values.copy(commonInput),
                "common_output", Values.copy(commonOutput),
                "item_input", Values.copy(itemInput),
                "item_output", Values.copy(itemOutput)));
    }

    @Override
    public void execute(CancellationToken token, OperatorInput input, OperatorOutput output)
            throws OperatorException {
        var execution = new Calls.Execution(token, input, output, meetings, new ArrayList<>());
        try {
            for (Calls.Call call : calls) {
                call.make(execution);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new OperatorException("interrupted", e);
        } finally {
            record("execute", Map.of("saw", execution.saw()));
        }
    }

    @Override
    public void close() {
        record("close", Map.of());
        if (closeFailure != null) {
            throw new IllegalStateException(closeFailure);
        }
    }

    private void record(String name, Map<String, Object> details) {
        Map<String, Object> event = new LinkedHashMap<>();
        event.put("probe", label);
        event.put("event", name);
        event.putAll(details);
        events.add(event);
    }
}
