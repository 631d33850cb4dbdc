package pineconform.adapter;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import page.liam.pine.CancellationToken;
import page.liam.pine.OperatorInput;
import page.liam.pine.OperatorOutput;
import page.liam.pine.PineErrors.OperatorException;

/** The meaning of a probe's calls param. */
final class Calls {
    private static final Duration AWAIT_CANCEL_LIMIT = Duration.ofSeconds(3);

    /** One entry of the param. Shards and requests share it. */
    interface Call {
        void make(Execution execution) throws OperatorException, InterruptedException;
    }

    /** The state of one execute. */
    record Execution(
            CancellationToken token, OperatorInput in, OperatorOutput out, Meetings meetings, List<Object> saw) {
        void see(Object value) {
            saw.add(Values.copy(value));
        }

        List<Object> column(String field) {
            return IntStream.range(0, in.itemCount()).mapToObj(index -> in.item(index, field)).toList();
        }

        /** Reads a column as the built-in operators do: as doubles if the engine offers that, and otherwise boxed. */
        List<?> floats(String field) {
            double[] floats = in.itemColumnDouble(field);
            return floats == null ? Arrays.asList(in.itemColumn(field)) : Arrays.stream(floats).boxed().toList();
        }

        void copyColumn(String from, String to) throws OperatorException {
            List<?> values = floats(from);
            if (!values.stream().allMatch(Number.class::isInstance)) {
                throw new OperatorException("probe: not a number");
            }
            out.setItemColumnDouble(to, values.stream().mapToDouble(value -> ((Number) value).doubleValue()).toArray());
        }
    }

    private Calls() {}

    static List<Call> parseAll(Object param) {
        return switch (param) {
            case null -> List.of();
            case List<?> scripts -> scripts.stream().map(Calls::parse).toList();
            default -> throw new IllegalArgumentException("probe: calls must be a list");
        };
    }

    private static Call parse(Object script) {
        var args = new Arguments(script);
        Call call = build(args.text(), args);
        args.end();
        return call;
    }

    private static Call build(String name, Arguments args) {
        switch (name) {
            case "set_common" -> {
                String field = args.text();
                Object value = args.value();
                return x -> x.out.setCommon(field, Values.copy(value));
            }
            case "set_item" -> {
                int index = args.integer();
                String field = args.text();
                Object value = args.value();
                return x -> x.out.setItem(index, field, Values.copy(value));
            }
            case "remove_item" -> {
                int index = args.integer();
                return x -> x.out.removeItem(index);
            }
            case "set_item_order" -> {
                List<Integer> order = args.integers();
                return x -> x.out.setItemOrder(new ArrayList<>(order));
            }
            case "set_warning" -> {
                String text = args.text();
                return x -> x.out.setWarning(new OperatorException(text));
            }
            case "add_item" -> {
                Map<?, ?> row = args.row();
                return x -> x.out.addItem(Values.copyRow(row));
            }
            case "add_stored_item" -> {
                Map<String, Object> stored = Values.copyRow(args.row());
                return x -> x.out.addItem(stored);
            }
            case "add_nan_item" -> {
                Map<?, ?> row = Map.of(args.text(), Double.NaN);
                return x -> x.out.addItem(Values.copyRow(row));
            }
            case "copy_item" -> {
                String from = args.text();
                String to = args.text();
                return x -> {
                    for (int index = 0; index < x.in.itemCount(); index++) {
                        x.out.setItem(index, to, x.in.item(index, from));
                    }
                };
            }
            case "set_typed_common" -> {
                String field = args.text();
                Object value = args.typed();
                return x -> x.out.setCommon(field, Values.copy(value));
            }
            case "set_typed_item" -> {
                int index = args.integer();
                String field = args.text();
                Object value = args.typed();
                return x -> x.out.setItem(index, field, Values.copy(value));
            }
            case "add_typed_item" -> {
                Map<?, ?> row = Map.of(args.text(), args.typed());
                return x -> x.out.addItem(Values.copyRow(row));
            }
            case "set_column" -> {
                String field = args.text();
                double[] values = args.floats();
                return x -> x.out.setItemColumnDouble(field, values.clone());
            }
            case "copy_column" -> {
                String from = args.text();
                String to = args.text();
                return x -> x.copyColumn(from, to);
            }
            case "read_batch" -> {
                String field = args.text();
                return x -> x.see(Arrays.asList(x.in.itemColumn(field)));
            }
            case "read_floats" -> {
                String field = args.text();
                return x -> x.see(x.floats(field));
            }
            case "read_number" -> {
                return x -> x.see(x.in.templatedParam("number"));
            }
            case "meet" -> {
                String place = args.text();
                int party = args.integer();
                if (party < 1) {
                    throw args.malformed();
                }
                return x -> x.see(x.meetings.meet(place, party));
            }
            case "read_common" -> {
                String field = args.text();
                return x -> x.see(x.in.common(field));
            }
            case "read_item" -> {
                int index = args.integer();
                String field = args.text();
                return x -> x.see(x.in.item(index, field));
            }
            case "item_count" -> {
                return x -> x.see(x.in.itemCount());
            }
            case "read_column" -> {
                String field = args.text();
                return x -> x.see(x.column(field));
            }
            case "common_keys" -> {
                return x -> x.see(Values.sorted(x.in.rawCommon().keySet()));
            }
            case "item_keys" -> {
                args.integer();
                return x -> x.see(null); // The engine has no way to list them.
            }
            case "when" -> {
                String field = args.text();
                String wanted = args.text();
                Call then = parse(args.value());
                return x -> {
                    if (x.column(field).contains(wanted)) {
                        then.make(x);
                    }
                };
            }
            case "sleep" -> {
                Duration duration = Duration.ofMillis(args.integer());
                return x -> Thread.sleep(duration);
            }
            case "await_cancel" -> {
                return Calls::awaitCancel;
            }
            case "fail" -> {
                String text = args.text();
                return x -> {
                    throw new OperatorException(text);
                };
            }
            case "panic" -> {
                String text = args.text();
                return x -> {
                    throw new IllegalStateException(text);
                };
            }
            default -> throw args.malformed();
        }
    }

    /** Polls, because a token offers nothing to wait on. */
    private static void awaitCancel(Execution x) throws OperatorException, InterruptedException {
        long start = System.nanoTime();
        while (!x.token.isCancelled()) {
            if (System.nanoTime() - start > AWAIT_CANCEL_LIMIT.toNanos()) {
                return;
            }
            Thread.sleep(1);
        }
        throw new OperatorException("cancelled");
    }
}
