//! For each entry of SPEC.md's list that is not about Lua, by its first words: answers that a right engine may give and
//! that are unlike the reference's, or why there are none.

use serde_json::json;

use super::example::{Example, operator, pipeline};

pub enum Row {
    Reached(Box<Example>),
    /// Why no config or request makes it show in what is judged or recorded.
    OutOfReach(&'static str),
}

const OUT_OF_REACH: [(&str, &str); 11] = [
    ("Which mode an unknown `storage_mode`", "Both modes give the same results."),
    ("The rest of the runner's usage line", "A case can name only the three flags, and stderr is not read on success."),
    ("Templatable params of type float", "No built-in operator or probe has such a param."),
    ("For a server", "Times, hang-ups and shutdowns show only in a session's steps, which the oracle does not judge."),
    ("What `transform_resource_lookup` reads", "By that rule it reads nil, and that settles the whole outcome."),
    ("The text of `observe_log`'s log line", "Of what a runner prints, only the result or the error line is read."),
    ("Whether a key list repeats", "Only a probe's record has a key list, and the oracle and `new` pass records over."),
    ("The error for writing a value that is not JSON-like", "No built-in operator or probe can make such a value."),
    ("What the frame holds after a failed request", "Of a failed request only the error is judged or recorded."),
    ("What follows when an operator changes a list", "No built-in operator or probe does, and Lua has a copy."),
    ("The order of `Close` calls", "No outcome depends on Close, and a probe's record has only its own events."),
];

pub fn table() -> Vec<(&'static str, Row)> {
    let mut table = Vec::from_iter(OUT_OF_REACH.map(|(entry, why)| (entry, Row::OutOfReach(why))));
    for (entry, examples) in [of_text(), of_configs(), of_operators(), of_the_engine(), of_services()].concat() {
        table.extend(examples.into_iter().map(|example| (entry, Row::Reached(example.into()))));
    }
    table
}

/// Wrong answers beside open ground that their outcomes do not depend on.
pub fn harmless() -> Vec<Example> {
    let (large, unsure) = ("9007199254740993", r#"[{"a": 1, "k": "1x"}, {"a": 2, "k": "-1"}]"#);
    let examples = [
        plain().on(r#"{"a": 1, "unused": -0, "text": "\" -0"}"#, "[]"),
        plain().on(r#"{"a": "\u0378"}"#, "[]"),
        plain().on(r#"{"a": 18446744073709551617, "b": 18446744073709551617}"#, "[]"),
        plain().on(r#"{"a": 1, "_return_trace": true}"#, "[]"),
        one("filter_condition", r#""value": "x""#, "item_input=a").on("{}", &format!(r#"[{{"a": {large}}}]"#)),
        one("merge_dedup", "", "item_input=a").on("{}", &format!(r#"[{{"a": [{large}]}}, {{"a": [1]}}]"#)),
        one("reorder_shuffle_by_salt", "", "item_input=k").on("{}", unsure),
        pipeline(&[operator("reorder_sort", r#""order": "up""#, "item_input=a"), operator("filter_truncate", "", "")])
            .on("{}", "[]"),
        pipeline(&[operator("", "", ""), operator("", "", "")]),
    ];
    examples.map(|example| example.gives("{}", "[]")).into()
}

type Entries = Vec<(&'static str, Vec<Example>)>;

fn one(type_name: &str, params: &str, fields: &str) -> Example {
    pipeline(&[operator(type_name, params, fields)])
}

/// It passes the request through.
fn plain() -> Example {
    one("observe_log", "", "")
}

fn probe(type_name: &str, keys: &str, calls: &str) -> String {
    operator(type_name, &format!(r#"{keys} "calls": {calls}"#), "item_input=a")
}

const TWO_ROWS: &str = r#"[{"a": "x"}, {"a": "y"}]"#;

#[rustfmt::skip]
fn of_text() -> Entries {
    let dedup = || one("merge_dedup", "", "item_input=a");
    let named = |name: &str| {
        let example = one("observe_log", "", "common_input=a");
        Example { config: example.config.replace("op0", name), ..example }
    };
    let missing = r#"required field "a" is missing in common"#;
    vec![
        ("How a result is spelt", vec![
            plain().on(r#"{"a": 1e21, "b": "<"}"#, "[]").gives(r#"{ "b":"\u003c", "a":1.0E21 }"#, "[]")
                .unlike("1.0E21", "1.0E22"),
        ]),
        ("Whether the integer spelling `-0`", vec![
            plain().on(r#"{"a": -0}"#, "[]").gives(r#"{"a": 0}"#, "[]").unlike("-0", "-0.0"),
            one("filter_condition", r#""value": -0"#, "item_input=a").on("{}", r#"[{"a": 0}]"#).gives("{}", "[]")
                .unlike("-0", "-0.0"),
        ]),
        ("A number too large for a float64", vec![
            plain().on(r#"{"c": 1e400}"#, "[]").gives("{}", "[]").unlike("1e400", "1e"),
            plain().with(r#""c": -1e400"#).gives("{}", "[]").unlike("1e400", "1e"),
            plain().on(r#"{"a": 18446744073709551617}"#, "[]").gives(r#"{"a": 18446744073709551618}"#, "[]")
                .unlike("551618", "000000"),
            dedup().on("{}", r#"[{"a": 18446744073709551617}, {"a": 18446744073709551618}]"#)
                .gives("{}", r#"[{"a": 18446744073709551617}, {"a": 18446744073709551618}]"#).unlike("618", "617"),
        ]),
        ("JSON text with a lone surrogate", vec![
            plain().on(r#"{"c": "\ud800"}"#, "[]").gives("{}", "[]").unlike("ud800", "ud8"),
            plain().on(r#"{"c": "\udc00"}"#, "[]").gives("{}", "[]").unlike("udc00", "udc"),
            plain().on(r#"{"c": "\ud800\u0041"}"#, "[]").gives("{}", "[]").unlike("ud800", "x"),
            plain().on_text("\u{feff}{\"common\": {}}").gives("{}", "[]").unlike("\u{feff}", "x"),
            plain().on(r#"{"c": 1, "c": 2}"#, "[]").gives("{}", "[]").unlike(r#""c": 2"#, r#""a": 2"#),
            Example { resources: Some(r#"{"r": 1, "r": 2}"#.into()), ..plain() }.gives("{}", "[]").unlike(r#""r": 2"#, ""),
        ]),
        ("Request keys that differ", vec![
            plain().on_text(r#"{"common": {}, "Items": [{}]}"#).gives("{}", "[{}]").unlike("Items", "rows"),
            plain().on_text(r#"{"COMMON": {}}"#).gives("{}", "[]").unlike("COMMON", "shared"),
        ]),
        ("The wording of the error for a request", vec![
            plain().on("{}", "7").refuses("no list").unlike("7", "[]"),
            plain().with(r#""storage_mode": 7"#).refuses("no string").unlike("7", r#""row""#),
        ]),
        ("How a quoted name shows", vec![
            named("\u{378}").fails("\u{378}", missing)
                .unlike("\u{378}", "\u{200b}"),
            // Unicode 16 assigned the first, and Unicode 15 the second.
            named("\u{1fae9}").fails(r"\U0001fae9", missing).unlike("\u{1fae9}", "\u{1fae8}"),
        ]),
        ("The wording of the error for a config", vec![
            plain().with(r#""debug": 7"#).refuses("no boolean").unlike("7", "false"),
        ]),
        ("For a server", vec![
            plain().on_text(r#"{"common": {}} and more"#).gives("{}", "[]").unlike("} and more", " and more}"),
            one("observe_log", "", "common_input=_return_trace").on(r#"{"_return_trace": true}"#, "[]")
                .fails("op0", r#"required field "_return_trace" is missing in common"#).unlike("_return_trace", "_other"),
        ]),
        ("The error when the `-static-resources`", vec![
            Example { resources: Some("[7]".into()), ..plain() }.refuses("no object").unlike("[7]", "{}"),
        ]),
    ]
}

#[rustfmt::skip]
fn of_configs() -> Entries {
    let sort = |params: &str| operator("reorder_sort", params, "item_input=a");
    let log = |params: &str| operator("observe_log", params, "");
    let copy = |direction: &str, fields: &str| operator("transform_copy", &format!(r#""direction": "{direction}""#), fields);
    let null = |type_name: &str, param: &str| {
        one(type_name, &format!(r#""{param}": null"#), "item_input=a item_output=a").gives("{}", "[]").unlike("null", "7")
    };
    let undefined = r#"operator "op1": sources references undefined operator "y""#;
    let forward = r#"operator "op1": sources references "op1" which is declared after the current operator (forward reference)"#;
    let negative = |name: &str| format!(r#"operator "{name}": data_parallel must be >= 1, got -1"#);
    vec![
        ("Config keys that differ", vec![
            one("observe_log", "", "Common_Input=a").fails("op0", r#"required field "a" is missing in common"#)
                .unlike("Common_Input", "inputs"),
            one("observe_log", r#""Debug": false"#, "").gives("{}", "[]").unlike("Debug", "debugs"),
            one("observe_log", r#""skip": [null]"#, "").refuses("no name").unlike("null", ""),
            plain().with(r#""_PINEAPPLE_VERSION": 7"#).refuses("no string").unlike("7", r#""7""#),
        ]),
        ("Which of several faults in a config", vec![
            pipeline(&[operator("", "", ""), operator("", "", "")]).refuses(r#"operator "op1": missing type_name"#)
                .unlike(r#""op1": {"type_name": """#, r#""op1": {"type_name": "observe_log""#),
            pipeline(&[log(r#""sources": ["x"]"#), log(r#""sources": ["y"]"#)]).refuses(undefined).unlike(r#"["y"]"#, "[]"),
            pipeline(&[log(r#""skip": 7"#), log(r#""sources": ["y"]"#)]).refuses(undefined).unlike(r#"["y"]"#, "[]"),
            pipeline(&[log(r#""sources": ["op1"]"#), log(r#""sources": ["op1", "op0"]"#)]).refuses(forward)
                .unlike(r#"["op1", "op0"]"#, "[]"),
            pipeline(&[sort(r#""order": "up""#), log(r#""data_parallel": -1"#)]).refuses(&negative("op1"))
                .unlike(": -1", ": 1"),
        ]),
        ("Whether an operator that has too few fields", vec![
            one("reorder_sort", "", "").on("{}", "[ ]").gives("{}", "[]").unlike("[ ]", "[{}]"),
            pipeline(&[operator("filter_truncate", r#""top_n": 0"#, ""), operator("merge_dedup", "", "")])
                .on("{}", "[{}]").gives("{}", "[]").unlike(r#"filter_truncate", "$metadata": {}, "top_n": 0"#, r#"observe_log""#),
            one("reorder_sort", r#""skip": ["_if"]"#, "common_input=_if").on(r#"{"_if": true}"#, "[{}]").gives("{}", "[{}]")
                .unlike(r#""skip": ["_if"]"#, r#""skip": []"#),
            pipeline(&[sort(r#""order": "up", "data_parallel": -1"#)]).refuses(&negative("op0")).unlike(": -1", ": 1"),
            pipeline(&[sort(r#""x": 1, "y": 1"#)]).refuses(r#"unknown parameter "y" for operator "reorder_sort""#)
                .unlike(r#", "y": 1"#, ""),
        ]),
        ("The order of operators that declare an item field named `_row_set_`", vec![
            pipeline(&[copy("common_to_item", "common_input=b item_output=_row_set_"), copy("item_to_item", "item_input=_row_set_ item_output=a")])
                .on(r#"{"b": 2}"#, r#"[{"_row_set_": 1}]"#).gives(r#"{"b": 2}"#, r#"[{"a": 1}]"#).unlike("_row_set_", "rows"),
        ]),
        ("Templatable params of type float", vec![
            cache(&[get(r#""key_prefix": "k{{k}}""#)]).refuses("no marker alone").unlike("k{{k}}", "k"),
        ]),
        ("`null` as the value of `order`", vec![
            null("reorder_sort", "order"),
            null("transform_normalize", "method"),
            null("merge_dedup", "strategy"),
            null("observe_log", "log_prefix"),
        ]),
        ("Whether an entry of `resource_config`", vec![
            plain().with(r#""resource_config": {"r": {"type": "feed"}}"#).refuses("no such type").unlike("feed", "static"),
            plain().with(r#""resource_config": {"r": [7]}"#).gives("{}", "[]").unlike("resource_config", "debug"),
        ]),
    ]
}

#[rustfmt::skip]
fn of_operators() -> Entries {
    let condition = |value: &str| {
        one("filter_condition", &format!(r#""value": {value}"#), "item_input=k").on("{}", r#"[{"k": 9007199254740993}]"#)
    };
    let shuffle = || one("reorder_shuffle_by_salt", "", "item_input=k");
    let page = |common: &str| one("filter_paginate", "", "common_input=p,s").on(common, "[{}]");
    let lookup = one("transform_resource_lookup", r#""resource_name": "r", "lookup_key": "k", "output_field": "a""#, "item_input=k");
    vec![
        ("The display form of an int64 above 2^53", vec![
            condition(r#""9007199254740993""#).gives("{}", "[]").unlike("9007199254740993", "9007199254740991"),
            condition("9007199254740992.0").gives("{}", "[]").unlike("992.0", "992"),
            one("filter_truncate", r#""top_n": "{{n}}""#, "").on(r#"{"n": 9007199254740993}"#, "[]").gives("{}", "[]")
                .unlike("993", "991"),
            Example { resources: Some(r#"{"r": {"[9007199254740993]": 1}}"#.into()), ..lookup }
                .on("{}", r#"[{"k": [9007199254740993]}]"#).gives("{}", r#"[{"a": 1}]"#).unlike("993", "991"),
            cache(&[get(r#""key_prefix": """#)]).holding(r#""9.007199254740993e+15": {"string": "v"}"#)
                .on(r#"{"k": 9007199254740993}"#, "[]").gives(r#"{"a": "v", "b": true}"#, "[]").unlike(" 9007199254740993", " 7"),
        ]),
        ("The JSON form of an int64 above 2^53", vec![
            one("merge_dedup", "", "item_input=k").on("{}", r#"[{"k": [9007199254740993]}, {"k": [9007199254740992]}]"#)
                .gives("{}", "[{}]").unlike("993", "991"),
            shuffle().on("{}", r#"[{"a": 1, "k": [9007199254740993]}, {"a": 2, "k": "xbxcxdxexfxgxhxixjxkx"}]"#)
                .gives("{}", r#"[{"a": 2}, {"a": 1}]"#).unlike("993", "991"),
        ]),
        ("The shuffle's id", vec![
            // These two keys have the same rank.
            shuffle().on("{}", r#"[{"a": 1, "k": "1lmfnkhpbpfmnoa"}, {"a": 2, "k": "1gcalbgkodooija"}]"#)
                .gives("{}", r#"[{"a": 2}, {"a": 1}]"#).unlike("1gcalbgkodooija", "1lmfnkhpbpfmnoa"),
        ]),
        ("A `top_n`, page, size", vec![
            one("filter_truncate", r#""top_n": 1e19"#, "").refuses("negative").unlike("1e19", "1e18"),
            page(r#"{"p": 1e19, "s": 1}"#).gives("{}", "[{}]").unlike("1e19", "1e18"),
            page(r#"{"p": 0, "s": 1e19}"#).gives("{}", "[]").unlike("1e19", "1e18"),
            page(r#"{"p": 4294967296, "s": 4294967296}"#).gives("{}", "[{}]").unlike("4294967296", "429496729"),
        ]),
    ]
}

#[rustfmt::skip]
fn of_the_engine() -> Entries {
    let sharded = |calls: &str| pipeline(&[probe("transform_probe", r#""data_parallel": 2,"#, calls)]).on("{}", TWO_ROWS);
    let in_session = |session: &str, example: Example| Example { session: Some(session.into()), ..example };
    let failing = |words: &str| operator("observe_probe", &format!(r#""calls": [["fail", "{words}"]]"#), "");
    let removal = json!({"op0": {"input": {"items": [{"a": "x"}, {"a": "y"}]}, "output": {"removed_items": [1, 0]}}});
    vec![
        ("Which index is reported", vec![
            pipeline(&[probe("filter_probe", "", r#"[["remove_item", 7], ["remove_item", 8]]"#)])
                .fails("op0", "RemoveItem index 8 out of range [0, 0)").unlike(r#", ["remove_item", 8]"#, ""),
        ]),
        ("Whether `recall: true`", vec![
            pipeline(&[probe("merge_probe", r#""recall": true,"#, r#"[["add_item", {}]]"#)])
                .gives("{}", r#"[{"_source": "op0"}]"#).unlike("true", "false"),
        ]),
        ("Whether an operator that is independent of a failed one runs", vec![
            pipeline(&[failing("one"), failing("other")]).fails("op1", "other").unlike(r#"["fail", "other"]"#, ""),
            // The reference writes to Redis before it fails, and this engine does not.
            cache(&[set(r#""ttl": 0"#), failing("one")]).fails("op1", "one").unlike(r#"["fail", "one"]"#, ""),
        ]),
        ("The outcome of a cancelled request", vec![
            in_session(r#"{"cancel_after_ms": 0}"#, one("transform_size", "", "common_output=a")).gives("{}", "[]")
                .unlike(r#""cancel_after_ms": 0"#, ""),
        ]),
        ("A shard's `SetItem` outside", vec![
            sharded(r#"[["when", "a", "x", ["set_item", 1, "a", "z"]]]"#).gives("{}", r#"[{"a": "x"}, {"a": "z"}]"#)
                .unlike(r#"item", 1"#, r#"item", 0"#),
        ]),
        ("A shard's `SetItemColumnFloat64`", vec![
            sharded(r#"[["set_column", "a", []]]"#).gives("{}", TWO_ROWS).unlike(r#""a", []"#, r#""a", ["1"]"#),
        ]),
        ("Whether the other shards run", vec![
            sharded(r#"[["when", "a", "x", ["fail", "one"]], ["fail", "other"]]"#).fails("op0", "other")
                .unlike(r#", ["fail", "other"]"#, ""),
        ]),
        ("What `transform_by_remote_pineapple` does on a closed engine", vec![
            in_session(r#"{"closed_first": true}"#, remote("", r#"{"body": {}}"#)).fails("op0", "closed")
                .unlike(r#""closed_first": true"#, ""),
        ]),
        ("The order of `removed_items`", vec![
            pipeline(&[probe("filter_probe", r#""debug": true,"#, r#"[["remove_item", 0], ["remove_item", 1]]"#)]).on("{}", TWO_ROWS)
                .answers(json!({"output": r#"{"common": {}, "items": []}"#, "snapshots": removal})).unlike("[1,0]", "[1]"),
        ]),
    ]
}

fn cache(operators: &[String]) -> Example {
    let resources = r#""resource_config": {"cache": {"type": "redis_connection", "params": {"addr": "127.0.0.1:0"}}}"#;
    pipeline(operators).with(resources).on(r#"{"k": "k", "v": "v", "list": ["v", "w"]}"#, "[]")
}

impl Example {
    fn holding(self, keys: &str) -> Self {
        Self { redis: Some(format!(r#"{{"keys": {{{keys}}}}}"#)), ..self }
    }
}

fn get(params: &str) -> String {
    operator(
        "transform_redis_get",
        &format!(r#""resource_name": "cache", {params}"#),
        "common_input=k common_output=a,b",
    )
}

fn set(params: &str) -> String {
    let value = if params.contains("list") { "list" } else { "v" };
    let params = format!(r#""resource_name": "cache", "key_prefix": "", {params}"#);
    operator("transform_redis_set", &params, &format!("common_input=k,{value}"))
}

/// It calls the harness's own stand-in server.
fn remote(params: &str, downstream: &str) -> Example {
    let params = format!(r#"{params} "host": "127.0.0.1", "port": 0, "allow_private": true"#);
    let example = one("transform_by_remote_pineapple", &params, "common_input=k,v common_output=a");
    Example { downstream: Some(downstream.into()), ..example.on(r#"{"k": 1, "v": 2}"#, "[]") }
}

#[rustfmt::skip]
fn of_services() -> Entries {
    let get_of = |params: &str| get(&format!(r#""key_prefix": "", {params}"#));
    let (miss, nothing) = (r#"{"b": false}"#, r#"{"body": {}}"#);
    let members = |more: &[String]| {
        cache(&[&[get_of(r#""data_type": "set""#)], more].concat()).holding(r#""k": {"set": ["x", "y"]}"#)
    };
    let top_n = operator("filter_truncate", r#""top_n": "{{a}}""#, "common_input_template=a");
    vec![
        ("For the Redis operators", vec![
            members(&[]).gives(r#"{"a": ["y", "x"], "b": true}"#, "[]").unlike(r#""set""#, r#""list""#),
            members(&[top_n]).fails("op1", r#"templated param "top_n" cannot coerce "[y x]" to int64"#)
                .unlike(r#""set""#, r#""list""#),
            cache(&[get_of(r#""debug": false"#)]).holding(r#""k": {"list": ["x"]}"#).gives(miss, "[]")
                .warns(r#"operator "op0": WRONGTYPE"#).unlike(r#""k": {"list""#, r#""other": {"list""#),
            cache(&[get_of(r#""fail_on_error": true"#)]).holding(r#""k": {"list": ["x"]}"#).fails("op0", "WRONGTYPE")
                .unlike("true", "false"),
            cache(&[set(r#""ttl": "long""#)]).refuses("no number").unlike(r#""long""#, "1"),
            cache(&[set(r#""data_type": "list""#), get_of(r#""data_type": "list", "sources": [ ]"#)])
                .holding(r#""k": {"list": ["x"]}"#).gives(miss, "[]").unlike("[ ]", r#"["op0"]"#),
            cache(&[set(r#""ttl": 4294967296"#)]).fails("op0", "no int").unlike("4294967296", "429496729"),
            cache(&[get_of(r#""fail_on_error": 7"#)]).refuses("no boolean").unlike(": 7", ": true"),
            cache(&[get_of(r#""data_type": 7"#)]).gives(miss, "[]").unlike(": 7", r#": "7""#),
            pipeline(&[get_of(r#""debug": false"#)]).with(r#""resource_config": {"cache": {"type": "static"}}"#)
                .on(r#"{"k": 1}"#, "[]").fails("op0", "no connection").unlike(r#""cache": {"#, r#""other": {"#),
        ]),
        ("For `transform_by_remote_pineapple`", vec![
            Example { config: remote("", nothing).config.replace("true", "false"), ..remote("", nothing) }.refuses("private host")
                .unlike("false", "true"),
            remote("", r#"{"refuses": true}"#).fails("op0", "no connection").unlike(r#""refuses": true"#, r#""body": {}"#),
            remote(r#""fail_on_error": false,"#, r#"{"text": "<p>"}"#).gives("{}", "[]").warns(r#"operator "op0": no JSON"#)
                .unlike(r#"{"text""#, r#"{"status": 500, "text""#),
            remote("", r#"{"status": 302, "text": ""}"#).fails("op0", "no Location").unlike("302", "404"),
            remote("", r#"{"text": "null"}"#).fails("op0", "no object").unlike("null", "{}"),
            remote(r#""timeout": 0,"#, nothing).gives("{}", "[]").unlike("timeout", "max_response_size"),
            remote(r#""timeout": "60","#, nothing).refuses("no number").unlike(r#""60""#, "60"),
            remote(r#""common_request": ["x", "x"],"#, nothing).refuses("one name twice").unlike(r#""x"]"#, r#""y"]"#),
        ]),
    ]
}
