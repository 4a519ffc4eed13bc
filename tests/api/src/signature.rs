//! A piece of rustdoc's JSON as text that stays the same when only private code moves.

use serde_json::Value;

/// Keys that say where an item is or how it is made, and not what it is.
const INCIDENTAL: &[&str] = &["id", "has_body", "abi", "is_synthetic", "value", "const"];

pub fn text(value: &Value) -> String {
    match value {
        Value::Null | Value::Bool(false) => String::new(),
        Value::String(word) => word.clone(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(", "),
        Value::Object(members) => {
            let shown = members.iter().filter(|(key, _)| !INCIDENTAL.contains(&key.as_str()));
            let parts =
                shown.map(|(key, value)| member(key, value)).filter(|part| !part.is_empty());
            parts.collect::<Vec<_>>().join(" ")
        }
        other => other.to_string(),
    }
}

fn member(key: &str, value: &Value) -> String {
    let inner = match (key, value) {
        ("path", Value::String(path)) => match path.rsplit("::").next().unwrap_or_default() {
            // Every `Core` is a `Cpu` and the other way round, so either bound promises the same.
            "Core" => "Cpu".into(),
            name => name.into(),
        },
        // A parameter's name is no promise.
        ("inputs", Value::Array(inputs)) if inputs.iter().all(Value::is_array) => {
            inputs.iter().map(|input| text(&input[1])).collect::<Vec<_>>().join(", ")
        }
        ("modifier", _) if value == "none" => String::new(),
        _ => text(value),
    };
    match key {
        _ if inner.is_empty() => inner,
        _ if *value == Value::Bool(true) => key.into(),
        "args" | "params" => format!("<{}>", inner.trim_start_matches('<').trim_end_matches('>')),
        "inputs" => format!("({inner})"),
        "output" => format!("-> {inner}"),
        "borrowed_ref" => format!("&{inner}"),
        "slice" | "array" | "tuple" | "bounds" | "where_predicates" | "impl_trait"
        | "dyn_trait" => format!("{key}[{inner}]"),
        _ => inner,
    }
}
