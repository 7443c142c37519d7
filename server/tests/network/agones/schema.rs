//! Checks JSON against the Swagger files of the Agones SDK, in the folder `AGONES_SCHEMAS`.

use serde_json::Value;

/// Empty without that variable: the stand-in then knows only the requests that it answers.
pub struct Schemas(Vec<Value>);

impl Schemas {
    pub fn load() -> Schemas {
        let read = |folder: &std::path::Path, name| {
            serde_json::from_slice(&std::fs::read(folder.join(name)).unwrap()).unwrap()
        };
        let folder = std::env::var_os("AGONES_SCHEMAS");
        let files =
            |folder| ["sdk.swagger.json", "beta.swagger.json"].map(|name| read(folder, name));
        Schemas(folder.iter().flat_map(|folder| files(folder.as_ref())).collect())
    }

    pub fn allow_request(&self, method: &str, path: &str, body: &Value) -> bool {
        let fits = |pattern: &str| match pattern.split_once('{') {
            Some((start, rest)) => path.starts_with(start) && rest.ends_with('}'),
            None => pattern == path,
        };
        let allows = |file: &Value| {
            let paths =
                file["paths"].as_object().unwrap().iter().filter(|(pattern, _)| fits(pattern));
            paths.filter_map(|(_, methods)| methods.get(method.to_lowercase())).any(|operation| {
                let mut parameters = operation["parameters"].as_array().into_iter().flatten();
                let wanted = parameters.find(|parameter| parameter["in"] == "body");
                wanted.map_or(body.is_null(), |wanted| conforms(body, &wanted["schema"], file))
            })
        };
        self.0.is_empty() || self.0.iter().any(allows)
    }

    pub fn allow_game_server(&self, server: &Value) -> bool {
        self.0
            .first()
            .is_none_or(|file| conforms(server, &file["definitions"]["sdkGameServer"], file))
    }
}

/// Strictly: a field that the schema lacks does not conform.
fn conforms(value: &Value, schema: &Value, file: &Value) -> bool {
    if let Some(reference) = schema["$ref"].as_str() {
        return conforms(value, file.pointer(&reference[1..]).unwrap(), file);
    }
    match (schema["type"].as_str(), value) {
        (Some("object"), Value::Object(fields)) => fields.iter().all(|(key, value)| {
            let field = schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
            conforms(value, field, file)
        }),
        (Some("array"), Value::Array(items)) => {
            items.iter().all(|item| conforms(item, &schema["items"], file))
        }
        (Some("string"), Value::String(text)) => {
            schema["format"] != "int64" || text.parse::<i64>().is_ok()
        }
        (Some("integer"), Value::Number(number)) => number.is_i64(),
        (Some("boolean"), Value::Bool(_)) => true,
        _ => false,
    }
}
