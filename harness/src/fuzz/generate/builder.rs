//! The request, the fields so far, and the pipeline around the operators.

use serde_json::{Map, Value, json};

use super::lesson::Lesson;
use super::scale::Scale;
use super::values::{Dice, Kind, Spices};
use crate::model::config::Side;
use crate::model::{Feature, Identity};

#[derive(Clone)]
pub(super) struct Field {
    pub name: String,
    pub side: Side,
    pub kind: Kind,
    pub may_be_nil: bool,
    pub may_be_missing: bool,
}

/// A data type, and an id with the ways in which an engine might spell it in a key.
pub(super) type RedisPlace = (&'static str, (&'static str, &'static [&'static str]));

/// How a sample's operator types depart from the built-in ones.
#[derive(Clone, Copy, Default)]
pub(in crate::fuzz) struct Types<'a> {
    /// Those that the engine lacks.
    pub unbuilt: &'a [&'a str],
    /// One of a team's own, which the sample has once.
    pub lesson: Option<&'a Lesson>,
}

pub(super) struct Builder<'a> {
    pub dice: Dice<'a>,
    pub spices: Spices,
    pub scale: Scale,
    pub identity: &'a Identity,
    pub types: Types<'a>,
    /// The sample so far.
    pub sample: Value,
    /// The operator being made.
    pub operator: Value,
    pub fields: Vec<Field>,
    /// How many rows there are, until an operator may have changed that.
    pub row_count: Option<usize>,
    pub redis_place: Option<RedisPlace>,
    /// The item fields of the request, which recalled rows have too.
    pub columns: Vec<Field>,
    /// Skip fields of the branches that are open.
    guards: Vec<String>,
    operators: Map<String, Value>,
}

pub(super) fn build(bytes: &[u8], identity: &Identity, scale: Scale, types: Types) -> Value {
    let mut dice = Dice(bytes);
    let mut builder = Builder {
        // Nothing says what a team's operator must make of an awkward value.
        spices: if types.lesson.is_some() { Spices::default() } else { Spices::choose(&mut dice) },
        dice,
        scale,
        identity,
        types,
        sample: json!({"config": {}, "data": {"common": {}, "items": []}}),
        operator: Value::Null,
        fields: Vec::new(),
        row_count: None,
        redis_place: None,
        columns: Vec::new(),
        guards: Vec::new(),
        operators: Map::new(),
    };
    let length = scale.operators.unwrap_or(1 + builder.dice.below(6));
    builder.request();
    let taught = types.lesson.map(|lesson| (builder.dice.below(length.min(3)), builder.prepare_for(lesson)));
    for position in 0..length {
        builder.branch();
        match &taught {
            Some((at, plan)) if *at == position => builder.add(|builder| builder.taught(plan)),
            _ => builder.add(Builder::any_operator),
        }
    }
    // A server takes long to start, so it always gets several requests. With Redis, one would change the next's answer.
    let has_services = ["downstream", "redis"].iter().any(|service| builder.sample.get(service).is_some());
    if (scale.has_session && builder.has(Feature::Adapter) || builder.has(Feature::Server)) && !has_services {
        // A probe's calls name rows, and with fewer rows several of them could be bad.
        builder.session(builder.operators.values().all(|operator| operator.get("calls").is_none()));
    }
    builder.finish()
}

impl Builder<'_> {
    pub fn has(&self, feature: Feature) -> bool {
        let would_hide_redis = feature == Feature::Resources && self.redis_place.is_some();
        self.identity.features.contains(&feature) && !would_hide_redis
    }

    /// The name of the last operator so far whose type passes a test.
    pub fn last_operator_of(&self, test: fn(&str) -> bool) -> Option<String> {
        let mut operators = self.operators.iter().rev();
        operators.find(|(_, operator)| operator["type_name"].as_str().is_some_and(test)).map(|(name, _)| name.clone())
    }

    pub fn value(&mut self, kind: Kind) -> Value {
        self.spices.value(&mut self.dice, kind)
    }

    fn request(&mut self) {
        let extra = self.dice.pick(&[Kind::Scalar, Kind::Mixed, Kind::Table, Kind::Number]);
        for kind in [Kind::Number, Kind::Text, if self.spices.large_ids { Kind::Id } else { extra }] {
            let mut column = self.new_field(Side::Item, kind);
            (column.may_be_nil, column.may_be_missing) = (self.dice.chance(55), self.dice.chance(55));
            self.columns.push(column.clone());
            self.fields.push(column);
        }
        let count =
            if self.dice.chance(3) { 13 + self.dice.below(60) } else { self.dice.pick(&[2, 3, 4, 1, 5, 6, 8, 0]) };
        let count = self.scale.rows.unwrap_or(count).min(self.scale.max_rows.unwrap_or(usize::MAX));
        self.sample["data"]["items"] = if self.scale.rows.is_some() { self.many_rows(count) } else { self.rows(count) };
        self.row_count = Some(count);
        for kind in [Kind::Number, self.dice.pick(&[Kind::Text, Kind::Scalar, Kind::Table, Kind::Mixed])] {
            let mut field = self.new_field(Side::Common, kind);
            (field.may_be_nil, field.may_be_missing) = (self.dice.chance(50), self.dice.chance(50));
            if let Some(value) = self.cell(&field) {
                self.sample["data"]["common"][&field.name] = value;
            }
            self.fields.push(field);
        }
    }

    fn cell(&mut self, field: &Field) -> Option<Value> {
        match self.dice.below(4) {
            2 if field.may_be_nil => Some(Value::Null),
            3 if field.may_be_missing => None,
            _ => Some(self.value(field.kind)),
        }
    }

    pub fn rows(&mut self, count: usize) -> Value {
        let columns = self.columns.clone();
        let mut row =
            || columns.iter().filter_map(|field| Some((field.name.clone(), self.cell(field)?))).collect::<Value>();
        (0..count).map(|_| row()).collect()
    }

    /// Rows for a Recall to add. They lack every field that operators have written.
    pub fn recalled_rows(&mut self) -> Value {
        self.fields
            .iter_mut()
            .skip(self.columns.len())
            .for_each(|field| field.may_be_missing |= field.side == Side::Item);
        if !self.fields.iter().any(|field| field.name == "_source") {
            let name = "_source".to_owned();
            self.fields.push(Field {
                name,
                side: Side::Item,
                kind: Kind::Text,
                may_be_nil: false,
                may_be_missing: true,
            });
        }
        self.operator["$metadata"]["item_output"] = self.columns.iter().map(|field| json!(field.name)).collect();
        self.row_count = None;
        let count = self.dice.pick(&[1, 2, 3, 0]);
        let mut rows = self.rows(count);
        if count > 0 && self.dice.chance(10) {
            rows[self.dice.below(count)] = json!({});
            self.fields.iter_mut().take(self.columns.len()).for_each(|field| field.may_be_missing = true);
        }
        rows
    }

    fn new_field(&mut self, side: Side, kind: Kind) -> Field {
        let odd = self.spices.odd_names && self.dice.chance(40);
        let stem = if odd {
            self.dice.pick(&["价", "a b", "q\"", "x.y", "t\t"])
        } else {
            ["u", "x"][usize::from(side == Side::Item)]
        };
        Field { name: format!("{stem}{}", self.fields.len()), side, kind, may_be_nil: false, may_be_missing: false }
    }

    /// Adds a common field to the request.
    pub fn given(&mut self, prefix: &str, value: Value) -> Field {
        let name = format!("{prefix}{}", self.fields.len());
        let field =
            Field { name, side: Side::Common, kind: Kind::Mixed, may_be_nil: value.is_null(), may_be_missing: false };
        self.sample["data"]["common"][&field.name] = value;
        self.fields.push(field.clone());
        field
    }

    /// Declares an input of one of these kinds. If there is none, it takes the number that each side starts with.
    pub fn input(&mut self, side: Side, kinds: &[Kind], nil_is_fine: bool) -> Field {
        let mut choices: Vec<_> = self.fields.iter().filter(|f| f.side == side && kinds.contains(&f.kind)).collect();
        choices.extend(self.fields.iter().find(|field| field.side == side).filter(|_| choices.is_empty()));
        let field = self.dice.pick(&choices).clone();
        self.read(field, nil_is_fine)
    }

    /// Declares an input, mostly with a default where it would fail without one. Gives the field as it will be seen.
    pub fn read(&mut self, mut field: Field, nil_is_fine: bool) -> Field {
        let nullable = self.identity.profile.nullable_inputs;
        if self.declare(field.side, "input", &field.name) {
            let would_fail = field.may_be_missing || field.may_be_nil && !(nullable && nil_is_fine);
            // A long pipeline would seldom reach its end if one input in ten could stop it.
            if self.dice.chance(if would_fail { 90 } else { 15 }) || would_fail && self.scale.operators.is_some() {
                let default = if self.dice.chance(if nil_is_fine { 15 } else { 2 }) {
                    Value::Null
                } else {
                    self.value(field.kind)
                };
                field.may_be_nil = default.is_null();
                self.operator[field.side.key("defaults")][&field.name] = default;
            } else if nullable && self.dice.chance(8) {
                self.operator[if field.side == Side::Common { "strict_common" } else { "strict_item" }] =
                    json!([field.name]);
            }
        }
        field
    }

    /// Declares an output: a new field, or now and then one of the same kind that is there already.
    pub fn output(&mut self, side: Side, kind: Kind, may_be_nil: bool, may_be_missing: bool) -> String {
        let declared = self.operator["$metadata"][side.key("output")].as_array().cloned().unwrap_or_default();
        let reusable = |f: &Field| {
            f.side == side && f.kind == kind && !f.name.starts_with(['_', 'n']) && !declared.contains(&json!(f.name))
        };
        let position = self.fields.iter().position(reusable).filter(|_| self.dice.chance(25)).unwrap_or_else(|| {
            let field = self.new_field(side, kind);
            self.fields.push(Field { may_be_missing: may_be_missing || !self.guards.is_empty(), ..field });
            self.fields.len() - 1
        });
        self.fields[position].may_be_nil |= may_be_nil;
        let name = self.fields[position].name.clone();
        self.declare(side, "output", &name);
        name
    }

    /// False if the list had the field already.
    pub fn declare(&mut self, side: Side, list: &str, field: &str) -> bool {
        let list = &mut self.operator["$metadata"][side.key(list)];
        let mut fields = list.as_array().cloned().unwrap_or_default();
        let is_new = !fields.contains(&json!(field));
        fields.extend(is_new.then(|| json!(field)));
        *list = fields.into();
        is_new
    }

    pub fn start(&mut self, type_name: &str) {
        self.operator = json!({"type_name": type_name, "$metadata": {}});
    }

    /// For a ConcurrentSafe operator that writes no common field.
    pub fn maybe_shard(&mut self) {
        if self.dice.chance(25) {
            self.operator["data_parallel"] = json!(self.dice.pick(&[2, 3, 4, 1, 9]));
        }
    }

    /// Makes an operator, and puts it under the open branches.
    fn add(&mut self, make: impl FnOnce(&mut Self)) {
        make(self);
        let list = if self.has(Feature::CommonInputSkip) && self.dice.chance(40) { "input_skip" } else { "input" };
        for guard in self.guards.clone() {
            self.declare(Side::Common, list, &guard);
            self.operator["skip"] = json!(self.guards);
        }
        if !self.operators.is_empty() && self.operator.get("sources").is_none() && self.dice.chance(8) {
            self.operator["sources"] = json!([format!("op{}", self.dice.below(self.operators.len()))]);
        }
        // The Recalls of a long pipeline would have too many orders.
        let is_recall =
            |operator: &Value| operator["type_name"].as_str().is_some_and(|name| name.starts_with("recall"));
        if self.scale.operators.is_some()
            && is_recall(&self.operator)
            && let Some((earlier, _)) = self.operators.iter().rfind(|(_, operator)| is_recall(operator))
        {
            self.operator["sources"] = json!([earlier]);
        }
        // Engines can be compared only on one schedule.
        if let Some(previous) = self.operators.keys().next_back().filter(|_| self.types.lesson.is_some()) {
            self.operator["sources"] = json!([previous]);
        }
        if self.has(Feature::Adapter) && self.dice.chance(2) {
            self.operator["debug"] = json!(true);
        }
        self.operators.insert(format!("op{}", self.operators.len()), self.operator.take());
    }

    /// Now and then opens a branch, or closes one.
    fn branch(&mut self) {
        if !self.guards.is_empty() && self.dice.chance(50) {
            self.guards.pop();
        }
        if !self.dice.chance(12) {
            return;
        }
        let guard = format!("_if_{}", self.operators.len());
        if self.has(Feature::Lua) && self.operators.len() < 4 && self.dice.chance(40) {
            self.add(|builder| builder.lua_condition(&guard));
        } else if self.dice.chance(85) {
            let values = [json!(false), json!(true), Value::Null, json!(false), json!(0), json!(""), json!([])];
            self.sample["data"]["common"][&guard] = self.dice.pick(&values);
        }
        self.guards.push(guard);
    }

    fn finish(mut self) -> Value {
        let mut pipeline: Vec<String> = self.operators.keys().cloned().collect();
        let mut config = json!({"pipeline_config": {"operators": self.operators}});
        for name in ["inner", "outer"] {
            if self.dice.chance(15) {
                let start = self.dice.below(pipeline.len());
                let end = start + 1 + self.dice.below(pipeline.len() - start);
                let moved: Vec<String> = pipeline.splice(start..end, [name.to_owned()]).collect();
                config["pipeline_config"]["pipeline_map"][name] = json!({"pipeline": moved});
            }
        }
        config["pipeline_group"] = json!({"main": {"pipeline": pipeline}});
        for side in [Side::Common, Side::Item] {
            let mut fields = Vec::from_iter(self.fields.iter().filter(|f| f.side == side).map(|field| &field.name));
            if self.dice.chance(4) {
                config["flow_contract"][side.key("input")] = json!([fields[0]]);
            }
            // A field that is not shown can hide a fault, so most samples show all.
            if self.dice.chance(15) {
                fields.retain(|_| !self.dice.chance(35));
            }
            config["flow_contract"][side.key("output")] = json!(fields);
        }
        if self.redis_place.is_some() {
            let params = json!({"addr": "127.0.0.1:0"});
            config["resource_config"]["cache"] = json!({"type": "redis_connection", "interval": -1, "params": params});
        }
        self.sample["config"] = config;
        self.sample
    }
}
