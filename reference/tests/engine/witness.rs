//! The reference adopts what an engine's script wrote where open ground explains it, and nowhere else.

use std::sync::Arc;

use pine_reference::{Context, Engine, Execution, Ground, Registry, Request, ScriptRuns, Shortfall, Value, Witness};
use serde_json::{Value as Json, json};

use crate::{config, load, request};

/// Reads `a`, and writes `a` and `b`. The function's body starts on line 1, and `end` in it leads to the top level.
fn for_items(body: &str) -> Json {
    json!({"type_name": "transform_by_lua", "lua_script": format!("function f() {body} end"),
        "function_for_item": "f", "$metadata": {"item_input": ["a"], "item_output": ["b", "a"]}})
}

fn engine(operators: impl IntoIterator<Item = Json>) -> Engine {
    load(&Registry::builtin(), &config(operators)).unwrap()
}

fn rows(column: &Json) -> Request {
    request(column.as_array().unwrap().iter().map(|a| json!({"a": a})).collect())
}

fn value(json: &Json) -> Value {
    Request::parse(&json!({"common": {"x": json}, "items": []}).to_string()).unwrap().common["x"].clone()
}

fn witness(fields: &[(&str, &Json)]) -> Arc<Witness> {
    let mut witness = Witness::default();
    for (field, written) in fields {
        witness.saw("op0", field, value(written));
    }
    Arc::new(witness)
}

fn is_same(one: &Value, other: &Value) -> bool {
    one == other || one.as_f64().is_some() && one.as_f64() == other.as_f64()
}

/// For each row whether the reference went on with the engine's `b`, and how many cells it took on trust.
fn adopted(operator: Json, a: Json, b: Json) -> (Vec<bool>, usize) {
    let witness = witness(&[("b", &b)]);
    let execution = engine([operator]).execute_in_order(rows(&a), &Context::new().with_witness(witness.clone()));
    let (items, b) = (execution.result.unwrap().items, value(&b));
    let kept = items.iter().zip(b.as_list().unwrap()).map(|(item, seen)| is_same(&item["b"], seen));
    (kept.collect(), witness.cells_on_trust())
}

fn units_off(number: f64, units: i64) -> f64 {
    f64::from_bits(number.to_bits().wrapping_add_signed(units))
}

#[test]
fn last_digits_are_adopted_and_a_rough_function_is_not() {
    let exact = 1.5f64.exp();
    let seen = json!([exact, units_off(exact, 2), units_off(exact, -4), exact * (1.0 + 1e-12), exact + 1e-6, "4.48"]);
    let found = adopted(for_items("return math.exp(a)"), json!(vec![1.5; 6]), seen);
    assert_eq!(found, (vec![true, true, true, false, false, false], 0));
    let found = adopted(for_items("return a * 3"), json!([0.1]), json!([units_off(0.1 * 3.0, 1)]));
    assert_eq!(found, (vec![false], 0));
}

#[test]
fn the_errors_of_two_calls_do_not_cancel() {
    let a: Vec<f64> = (0..5000).map(|row| f64::from(row) / 700.0).collect();
    let mut b: Vec<f64> = a.iter().map(|a| units_off(a.exp(), 2) - units_off((a - 0.01).exp(), -2)).collect();
    b[4321] *= 1.0 + 1e-9;
    let mut script = for_items("return math.exp(a) - math.exp(a - 0.01)");
    script["data_parallel"] = json!(3);
    let (kept, on_trust) = adopted(script, json!(a), json!(b));
    assert_eq!((Vec::from_iter((0..5000).filter(|&row| !kept[row])), on_trust), (vec![4321], 0));
}

#[test]
fn a_jump_is_adopted_but_not_what_lies_between() {
    let tail = units_off(0.5f64.exp(), 1);
    let seen = json!([2.0 + tail, 3.0 + tail, 2.5 + tail, 4.0 + tail]);
    let found = adopted(for_items("return math.floor(math.log10(a)) + math.exp(0.5)"), json!(vec![1000; 4]), seen);
    assert_eq!(found, (vec![true, true, false, false], 0));
}

#[test]
fn a_list_in_common_mode_is_checked_entry_by_entry() {
    let script = json!({"type_name": "transform_by_lua", "function_for_common": "f",
        "lua_script": "function f() return {math.log(a[1]), math.log(a[2]), 0.5} end",
        "$metadata": {"item_input": ["a"], "common_output": ["b"]}});
    let (two, three) = (units_off(2f64.ln(), 1), units_off(3f64.ln(), -1));
    for (seen, is_right) in [(json!([two, three, 0.5]), true), (json!([two, three, units_off(0.5, 1)]), false)] {
        let context = Context::new().with_witness(witness(&[("b", &seen)]));
        let result = engine([script.clone()]).execute_in_order(rows(&json!([2, 3])), &context).result.unwrap();
        assert_eq!(result.common["b"] == value(&seen), is_right, "{seen}");
    }
}

#[test]
fn whatever_a_random_number_can_lead_to_is_taken_as_it_comes() {
    for (body, seen) in [
        ("return a + math.random() * 0.001", json!(7.0005)),
        ("return math.random(1, 100) == 42", json!(true)),
        ("return math.random(1, 100) == a", json!(true)),
        ("if math.random(1000000) == 123456 then return 'won' end return 0", json!("won")),
        ("return math.random(100) == 3 and math.random(100) == 77", json!(true)),
        ("local r = math.random() return r > 0.5 and r < 0.50001", json!(true)),
        ("return drawn end drawn = math.random() do", json!(0.123)),
        ("math.randomseed(a) return math.random()", json!(0.123)),
        ("local x, y = math.random(9) repeat y = math.random(9) until y ~= x return y + 0.5 * math.random()", json!(1)),
        ("assert(math.random(1000) == 500) return math.random()", json!(0.123)),
    ] {
        assert_eq!(adopted(for_items(body), json!([7]), json!([seen])).0, [true], "{body}");
    }
}

#[test]
fn what_no_random_number_touches_is_still_judged() {
    let mut script = for_items("if a > 2 then return a + math.random() end return a");
    script["data_parallel"] = json!(2);
    let found = adopted(script, json!([1, 3, 4, 2, 5]), json!([1.5, 3.5, "4.5", 2.5, 5.5]));
    assert_eq!(found, (vec![false, true, false, false, true], 2));
    for body in [
        "return a * 2, math.random()",
        "math.randomseed(1) local x = math.random() math.randomseed(1) return x - math.random()",
    ] {
        assert_eq!(adopted(for_items(body), json!([1]), json!([3])), (vec![false], 0), "{body}");
    }
}

#[test]
fn a_plain_random_value_is_held_to_what_the_draws_can_reach() {
    for (body, right, wrong) in [
        ("return math.random(1, 4)", json!([1, 2, 3, 4]), json!([0, 5])),
        ("return a + math.random() * 0.01", json!([7, 7.00999]), json!([7.5, 0.004, 6.99])),
        ("return a + math.random() - 2 * math.random()", json!([5.001, 7.999]), json!([4, 9])),
        ("local r = math.random() if r < 0.1 then return a + 1 end return a", json!([7, 8]), json!([7.007, 8.008])),
        ("return math.random() < 0.5 and 'left' or 'right'", json!(["left", "right"]), json!(["Left"])),
        ("return a * noise() end function noise() return 1 + math.random() / 10", json!([7.69]), json!([8])),
        ("return a + math.random(0, 1), 0 end do math.randomseed(3)", json!([7, 8]), json!([7.5])),
        ("return 1.7e12 + math.random(0, 1)", json!([1.7e12, 1.7e12 + 1.0]), json!([1.7e12 + 2.0])),
    ] {
        for (seen, is_right) in [(right, true), (wrong, false)] {
            let count = seen.as_array().unwrap().len();
            assert_eq!(adopted(for_items(body), json!(vec![7; count]), seen).0, vec![is_right; count], "{body}");
        }
    }
}

#[test]
fn a_random_pick_is_one_of_the_values_at_hand() {
    let kept = |body: &str, a: Json, b: Json| adopted(for_items(body), a, b).0;
    let arms = "local arms = {'old', \"new\", a[1], (next({key = 1}))} return arms[math.random(#arms)]";
    let seen = json!(["old", "new", "given", "key", "NEW", "ne"]);
    assert_eq!(kept(arms, json!(vec![["given"]; 6]), seen), [true, true, true, true, false, false]);
    for made in ["'n' .. math.random(1e6)", "('n%d'):format(math.random(1e6))"] {
        assert_eq!(kept(&format!("return {made}"), json!([1]), json!(["n31415"])), [true], "{made}");
    }
    assert_eq!(kept("return math.random(100)", json!([1, 1]), json!([31, 31.5])), [true, false]);
    assert_eq!(kept("return math.random(100) / 2", json!([1, 1]), json!([31, 31.5])), [true, true]);
    let prices = Json::from_iter((0..5000).map(|at| if at == 1234 { 0.5 } else { f64::from(at) }));
    assert_eq!(kept("return a[math.random(#a)]", json!([prices, prices]), json!([0.5, 0.25])), [true, false]);
}

#[test]
fn a_draw_for_one_field_does_not_excuse_another() {
    let script =
        for_items("local s = a ^ 0.7 if a > 2 then s = s * (0.9 + math.random() / 5) end return s, math.random(4)");
    let seen = json!([units_off(2f64.powf(0.7), 1), 2f64.powf(0.7001), 3f64.powf(0.7) * 1.09]);
    assert_eq!(adopted(script, json!([2, 2, 3]), seen).0, [true, false, true]);
}

#[test]
fn a_value_that_few_draws_lead_to_is_not_ruled_out() {
    for (body, seen) in [
        ("return (math.random(100000) == a * 4321 and 100 or 0) + math.random()", 100.5),
        ("local t = {[30247] = 100} return (t[math.random(100000)] or 0) + math.random()", 100.5),
        ("local r = math.random() * a if r > 3.1 and r < 3.1001 then return 100 end return r", 100.0),
        (
            "local r = math.random() for i, w in ipairs({0.61, 1e-5, 1}) do r = r - w if r < 0 then return i % 2 * i end end",
            0.0,
        ),
        ("local r = math.random() if r < 1e-6 then return r * 1e6 end return 0", 0.5),
        ("if math.random() < 1e-6 then return math.random(3) end return 0", 2.0),
        ("return -math.log(-math.log(math.random()))", 25.0),
        ("return math.sqrt(-2 * math.log(math.random())) * math.cos(2 * math.pi * math.random())", -8.0),
        ("return 1 / (math.random() - 0.3)", -1e9),
        ("local s = 0 for i = 1, 12 do s = s + (i % 3 - 1) * math.random() end return s", 3.99),
        ("return math.floor(math.log10(1000)) * 100 + math.random()", 200.5),
        ("if math.random() < 1e-6 then for _, x in pairs({p = 1, q = 2, r = 3}) do return x end end return 0", 2.0),
        ("return drawn - math.random() end drawn = math.random() do", 0.99),
    ] {
        assert_eq!(adopted(for_items(body), json!([7]), json!([seen])).0, [true], "{body}");
    }
    let carried = for_items("local before = last or 0 last = math.random() return last - before");
    assert_eq!(adopted(carried, json!([7, 7]), json!([0.999, -0.998])).0, [true, true]);
}

#[test]
fn the_order_of_a_sum_excuses_only_its_last_digits() {
    let sum = for_items("local sum = 0 for _, term in pairs(a) do sum = sum + term end return sum");
    let (terms, times) = (json!({"x": 0.1, "y": 0.2, "z": 0.3, "w": 0.7}), json!({"x": 1.7e12, "y": 1}));
    let seen = json!([units_off(1.3, 2), 1.3013, 1.3f32 as f64, 1.7e12]);
    assert_eq!(adopted(sum.clone(), json!([terms, terms, terms, times]), seen), (vec![true, false, false, false], 0));
    // Where the terms cancel, rounding is all that is left.
    let found = adopted(sum, json!([{"x": 0.1, "y": 0.2, "z": -0.3}]), json!([1e-17]));
    assert_eq!(found, (vec![true], 1));
}

#[test]
fn a_cell_that_another_choice_can_change_is_taken_on_trust() {
    let script = for_items("return (next(a))");
    let both = json!({"x": 1, "y": 2});
    let found = adopted(script, json!([{"x": 1}, both, both, both]), json!(["y", "x", "y", "z"]));
    assert_eq!(found, (vec![false, true, true, false], 1));
}

#[test]
fn a_result_is_adopted_where_only_the_usual_way_fails() {
    let found = adopted(for_items("return table.unpack({a})"), json!([1, 2]), json!([1, 3]));
    assert_eq!(found, (vec![true, false], 0));
    let found =
        adopted(for_items("return ('k:%s'):format(a)"), json!(["x", null, null]), json!(["k:y", "k:nil", "k:?"]));
    assert_eq!(found, (vec![false, true, true], 1));
    let context = Context::new().with_witness(witness(&[("b", &json!([1])), ("a", &json!([1]))]));
    let execution = engine([for_items("return math.exp(a) + nil")]).execute_in_order(rows(&json!([1])), &context);
    assert_eq!(execution.result.unwrap_err().shortfall(), None);
}

#[test]
fn a_witness_of_other_rows_is_not_adopted() {
    assert_eq!(adopted(for_items("return math.random()"), json!([1, 2]), json!([7])), (vec![false], 0));
}

#[test]
fn what_a_witness_has_settled_is_no_longer_in_doubt() {
    let sort = json!({"type_name": "reorder_sort", "order": "desc", "$metadata": {"item_input": ["b"]}});
    let engine = engine([for_items("return math.random(), math.log(a)"), sort]);
    let (request, b, a) = (rows(&json!([2, 3])), json!([0.25, 0.75]), json!([2f64.ln(), 3f64.ln()]));
    let doubt = |fields: &[(&str, &Json)]| {
        let context = Context::new().with_witness(witness(fields));
        ground(engine.unspecified_ground(&request, &context, &Execution::eq))
    };
    assert_eq!(doubt(&[]), Some(Ground::Random));
    assert_eq!(doubt(&[("b", &b)]), Some(Ground::LastDigits));
    assert_eq!(doubt(&[("b", &b), ("a", &a)]), None);
    assert_eq!(doubt(&[("b", &json!([0.5])), ("a", &json!([0.5]))]), None);

    let context = Context::new().with_witness(witness(&[("b", &b), ("a", &a)]));
    let [outcome] = &engine.allowed_outcomes(request, &context, 10).allowed[..] else { panic!() };
    assert_eq!(outcome.result.as_ref().unwrap().items[0]["b"], Value::Float(0.75));
}

fn ground(shortfall: Option<Shortfall>) -> Option<Ground> {
    match shortfall? {
        Shortfall::UnspecifiedLua(open) => Some(open.ground),
        other => panic!("{other}"),
    }
}

#[test]
fn an_error_is_open_only_where_some_choice_leads_to_it() {
    let frontier = "local n = math.log(a)\nlocal at = ('a b'):find('%f[%a]b')\nn = n + 1\nreturn at + n";
    for (body, operator, line, expected) in [
        ("return math.log(a)", "op0", None, None),
        ("return a + math.random()", "op0", None, None),
        ("return a + math.random()", "op1", None, None),
        ("\nassert(math.random(100) ~= 42) return a", "op0", Some(2), Some(Ground::Random)),
        ("\nassert(math.random(100) ~= 42) return a", "op0", Some(1), None),
        ("return math.random(100) == 42 and 'text' or a", "op1", None, Some(Ground::Random)),
        ("return math.random(100) == 42 and 'text' or a", "op0", None, None),
        ("return math.exp(a) + nil", "op0", None, None),
        ("local n = a +\n(math.random() > 0.5 and 1 or nil)\nreturn n", "op0", Some(1), Some(Ground::Random)),
        ("local n = a +\n(math.random() > 0.5 and 1 or nil)\nreturn n", "op0", Some(3), None),
        (frontier, "op0", None, Some(Ground::Pattern)),
        (frontier, "op0", Some(1), None),
        (frontier, "op0", Some(2), Some(Ground::Pattern)),
        (frontier, "op0", Some(3), None),
        (frontier, "op0", Some(4), Some(Ground::Pattern)),
    ] {
        let sort = json!({"type_name": "reorder_sort", "$metadata": {"item_input": ["b"]}});
        let found = engine([for_items(body), sort]).may_fail(&rows(&json!([2, 3])), &Context::new(), operator, line);
        assert_eq!(ground(found), expected, "{body} in {operator} at {line:?}");
    }
}

#[test]
fn a_remembered_script_run_serves_only_the_same_operator_on_the_same_input() {
    // In the second request, the first script gets the input that the second script had in the first.
    let engine = engine([for_items("return 0, a + 1"), for_items("return 0, a * 10")]);
    let runs = ScriptRuns::default();
    let first_row = |a: i64| {
        let context = Context::new().with_witness(Arc::default()).with_script_runs(&runs);
        engine.execute_in_order(rows(&json!([a])), &context).result.unwrap().items.swap_remove(0)
    };
    assert_eq!([1, 2, 1].map(|a| first_row(a)["a"].as_f64().unwrap()), [20.0, 30.0, 20.0]);
}
