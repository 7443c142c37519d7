//! Reads a command from JSON, with errors that name the field.

use std::borrow::Cow;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Command;
use crate::names::composed;

pub(super) type Object = serde_json::Map<String, Value>;

/// Why some JSON is not a command.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(String);

impl TryFrom<Value> for Command {
    type Error = ReadError;

    fn try_from(value: Value) -> Result<Command, ReadError> {
        let Value::Object(mut fields) = value else {
            return Err(ReadError("a command is a JSON object".into()));
        };
        let Some(Value::String(word)) = fields.shift_remove("cmd") else {
            return Err(ReadError("a command needs `cmd`, a string".into()));
        };
        // A reload holds whole files, and their paths.
        for field in fields.values_mut().filter(|_| word != "reload") {
            if let Value::String(text) = field
                && let Cow::Owned(same) = composed(text)
            {
                *text = same;
            }
        }
        Command::with_fields(&word, fields).unwrap_or_else(|| {
            let shown: String = word.chars().take(64).flat_map(char::escape_debug).collect();
            let near = Command::WORDS.iter().find(|known| strsim::osa_distance(known, &shown) <= 2);
            let mend = match near {
                Some(known) => format!("did you mean `{known}`?"),
                None => format!("the commands are {}", Command::WORDS.join(", ")),
            };
            Err(ReadError(format!("unknown command `{shown}`: {mend}")))
        })
    }
}

impl<'de> Deserialize<'de> for Command {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Command, D::Error> {
        Value::deserialize(deserializer)?.try_into().map_err(D::Error::custom)
    }
}

pub(super) fn read_fields<T: DeserializeOwned>(word: &str, fields: Object) -> Result<T, ReadError> {
    serde_path_to_error::deserialize(Value::Object(fields)).map_err(|error| {
        let (path, cause) = (error.path().to_string(), error.inner().to_string());
        let named = path == "." || cause.starts_with("unknown field");
        let message =
            if named { format!("{word}: {cause}") } else { format!("{word}: `{path}`: {cause}") };
        ReadError(
            message.replace("expected f32", "expected a number").replace(char::is_control, " "),
        )
    })
}
