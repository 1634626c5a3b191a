//! A tool's arguments as people read them, without the syntax of JSON.

use serde_json::Value;

/// Each argument as `name: value`. There are none if the input is free text.
pub fn listed(input: &str) -> Vec<String> {
    let mut arguments = Vec::new();
    if let Ok(object @ Value::Object(_)) = serde_json::from_str(input) {
        add("", &object, &mut arguments);
    }
    arguments
}

/// A nested value goes by its innermost name. The parser limits the depth.
fn add(name: &str, value: &Value, arguments: &mut Vec<String>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(name, value)| add(name, value, arguments)),
        Value::Array(values) => values.iter().for_each(|value| add(name, value, arguments)),
        Value::String(text) => arguments.push(format!("{name}: {text}")),
        other => arguments.push(format!("{name}: {other}")),
    }
}
