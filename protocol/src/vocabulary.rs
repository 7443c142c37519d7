//! What commands and queries share: one declaration gives the types, the JSON and its description.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Selection;
use crate::names::composed;

pub(crate) type Object = serde_json::Map<String, Value>;

/// Why some JSON is not a command, or not a query.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(String);

/// One command or query, as its declaration describes it.
pub struct Word {
    /// As it is written.
    pub word: &'static str,
    /// What it does.
    pub doc: &'static str,
    /// The name, the Rust type and the meaning of each field that it needs.
    pub needed: &'static [[&'static str; 3]],
    /// The same for those that it may have.
    pub optional: &'static [[&'static str; 3]],
}

impl Word {
    /// Whether the keys of a [`Selection`] may stand in place of its `who`.
    pub fn takes_many(&self) -> bool {
        ["damage", "heal", "stun", "push", "despawn", "apply", "cleanse", "within"]
            .contains(&self.word)
    }
}

/// Declares an enum, and a struct for each variant, with the fields that it needs and then, after
/// `;`, those that it may have.
macro_rules! vocabulary {
    (
        $(#[$enum_doc:meta])* $enum:ident: $tag:literal, $noun:literal;
        $(
            $(#[doc = $doc:literal])* $word:literal => $name:ident {
                $($(#[doc = $needed_doc:literal])* $needed:ident: $needed_type:ty),*;
                $($(#[doc = $optional_doc:literal])* $optional:ident: $optional_type:ty,)*
            }
        )*
    ) => {
        $(#[$enum_doc])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize)]
        #[serde(tag = $tag)]
        #[allow(clippy::large_enum_variant, reason = "users build and match each variant, so none is boxed")]
        #[non_exhaustive]
        pub enum $enum {
            $($(#[doc = $doc])* #[serde(rename = $word)] $name($name),)*
        }

        impl $enum {
            #[doc(hidden)]
            pub const WORDS: &[crate::vocabulary::Word] = &[$(crate::vocabulary::Word {
                word: $word,
                doc: concat!($($doc),*),
                needed: &[$([stringify!($needed), stringify!($needed_type), concat!($($needed_doc),*)]),*],
                optional: &[$([stringify!($optional), stringify!($optional_type), concat!($($optional_doc),*)]),*],
            }),*];

            #[doc = concat!("The value of `", $tag, "`.")]
            pub fn word(&self) -> &'static str {
                match self {
                    $($enum::$name(_) => $word,)*
                }
            }
        }

        impl TryFrom<serde_json::Value> for $enum {
            type Error = crate::vocabulary::ReadError;

            fn try_from(value: serde_json::Value) -> Result<$enum, Self::Error> {
                use crate::vocabulary::{Object, ReadError, read_fields, split};
                type Read = fn(Object) -> Result<$enum, ReadError>;
                const READERS: &[Read] = &[$(|fields| read_fields($word, fields).map($enum::$name)),*];
                let (index, fields) = split(value, [$tag, $noun], $enum::WORDS)?;
                READERS[index](fields)
            }
        }

        impl<'de> serde::Deserialize<'de> for $enum {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<$enum, D::Error> {
                serde_json::Value::deserialize(deserializer)?.try_into().map_err(serde::de::Error::custom)
            }
        }

        $(
            $(#[doc = $doc])*
            #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
            #[serde(deny_unknown_fields)]
            #[non_exhaustive]
            pub struct $name {
                $($(#[doc = $needed_doc])* pub $needed: $needed_type,)*
                $(
                    $(#[doc = $optional_doc])*
                    #[serde(skip_serializing_if = "Option::is_none")]
                    pub $optional: Option<$optional_type>,
                )*
            }

            impl $name {
                /// With only the fields that it needs.
                #[allow(clippy::new_without_default)]
                pub fn new($($needed: impl Into<$needed_type>),*) -> $name {
                    $name { $($needed: $needed.into(),)* $($optional: None,)* }
                }
            }

            impl From<$name> for $enum {
                fn from(one: $name) -> $enum {
                    $enum::$name(one)
                }
            }
        )*
    };
}

pub(crate) use vocabulary;

/// Which of some words an object is, and its other fields.
pub(crate) fn split(
    value: Value,
    [tag, noun]: [&str; 2],
    words: &[Word],
) -> Result<(usize, Object), ReadError> {
    let Value::Object(mut fields) = value else {
        return Err(ReadError(format!("a {noun} is a JSON object")));
    };
    let Some(Value::String(word)) = fields.shift_remove(tag) else {
        return Err(ReadError(format!("a {noun} needs `{tag}`, a string")));
    };
    let index = words
        .iter()
        .position(|known| known.word == word)
        .ok_or_else(|| unknown(&word, noun, words))?;

    // A path must stay as it was written.
    if !fields.contains_key("files") {
        fields.values_mut().for_each(compose);
    }
    if word == "within" && !fields.get("who").is_some_and(Value::is_object) {
        fields = Object::from_iter([("who".into(), fields.into())]);
    } else if words[index].takes_many() && !fields.contains_key("who") {
        let selection: Object =
            Selection::KEYS.into_iter().filter_map(|key| fields.shift_remove_entry(key)).collect();
        fields.extend((!selection.is_empty()).then(|| ("who".into(), selection.into())));
    }
    Ok((index, fields))
}

fn compose(field: &mut Value) {
    if let Value::String(text) = field
        && let Cow::Owned(same) = composed(text)
    {
        *text = same;
    }
}

fn unknown(word: &str, noun: &str, words: &[Word]) -> ReadError {
    let shown: String = word.chars().take(64).flat_map(char::escape_debug).collect();
    let words = Vec::from_iter(words.iter().map(|known| known.word));
    let mend = match words.iter().find(|known| strsim::osa_distance(known, &shown) <= 2) {
        Some(known) => format!("did you mean `{known}`?"),
        None if noun == "query" => format!("the queries are {}", words.join(", ")),
        None => format!("the {noun}s are {}", words.join(", ")),
    };
    ReadError(format!("unknown {noun} `{shown}`: {mend}"))
}

pub(crate) fn read_fields<T: DeserializeOwned>(word: &str, fields: Object) -> Result<T, ReadError> {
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
