//! Where a sample holds the values of fields.

use serde_json::Value;

use super::{Sample, child};

/// A JSON pointer, and how many levels of list or object lie between that place and the values.
type Place = (String, usize);

impl Sample {
    /// Visits the value of every field, wherever it is given. Branches' guards are left out.
    pub(in crate::fuzz) fn each_value(&self, visit: &mut dyn FnMut(&Value)) {
        fn descend(json: &Value, levels: usize, visit: &mut dyn FnMut(&Value)) {
            match json {
                _ if levels == 0 => visit(json),
                Value::Array(list) => list.iter().for_each(|inner| descend(inner, levels - 1, visit)),
                Value::Object(map) => {
                    map.iter()
                        .filter(|(key, _)| !is_guard(key))
                        .for_each(|(_, inner)| descend(inner, levels - 1, visit));
                }
                _ => {}
            }
        }
        for (place, levels) in self.places() {
            self.json.pointer(&place).into_iter().for_each(|json| descend(json, levels, visit));
        }
    }

    /// As [`each_value`](Self::each_value), to change them.
    pub(in crate::fuzz) fn each_value_mut(&mut self, visit: &mut dyn FnMut(&mut Value)) {
        fn descend(json: &mut Value, levels: usize, visit: &mut dyn FnMut(&mut Value)) {
            match json {
                _ if levels == 0 => visit(json),
                Value::Array(list) => list.iter_mut().for_each(|inner| descend(inner, levels - 1, visit)),
                Value::Object(map) => {
                    let fields = map.iter_mut().filter(|(key, _)| !is_guard(key));
                    fields.for_each(|(_, inner)| descend(inner, levels - 1, visit));
                }
                _ => {}
            }
        }
        for (place, levels) in self.places() {
            self.json.pointer_mut(&place).into_iter().for_each(|json| descend(json, levels, visit));
        }
    }

    /// The JSON pointer to each of its requests.
    pub(in crate::fuzz) fn request_places(&self) -> Vec<String> {
        let mut places = vec!["/data".to_owned()];
        for list in ["before", "beside"] {
            let count = self.json["session"][list].as_array().map_or(0, Vec::len);
            places.extend((0..count).map(|index| format!("/session/{list}/{index}")));
        }
        places
    }

    fn places(&self) -> Vec<Place> {
        let mut places = Vec::new();
        for frame in self.request_places().into_iter().chain(["/downstream/body".to_owned()]) {
            places.extend([(child(&frame, "common"), 1), (child(&frame, "items"), 2)]);
        }
        for (name, resource) in self.json["resources"].as_object().into_iter().flatten() {
            places.push((child("/resources", name), if resource.is_array() { 2 } else { 1 }));
        }
        for (name, operator) in self.json["config"]["pipeline_config"]["operators"].as_object().into_iter().flatten() {
            let place = child("/config/pipeline_config/operators", name);
            for (key, _) in operator.as_object().into_iter().flatten() {
                match key.as_str() {
                    "items" => places.push((child(&place, key), 2)),
                    "set_common" | "common_defaults" | "item_defaults" => places.push((child(&place, key), 1)),
                    "value" | "default_value" | "top_n" => places.push((child(&place, key), 0)),
                    _ => {}
                }
            }
            for (index, call) in operator["calls"].as_array().into_iter().flatten().enumerate() {
                match call[0].as_str() {
                    Some("set_item") => places.push((format!("{place}/calls/{index}/3"), 0)),
                    Some("set_common") => places.push((format!("{place}/calls/{index}/2"), 0)),
                    Some("add_item") => places.push((format!("{place}/calls/{index}/1"), 1)),
                    _ => {}
                }
            }
        }
        places
    }
}

fn is_guard(field: &str) -> bool {
    field.starts_with("_if")
}
