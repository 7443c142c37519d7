//! The small values that commands carry.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A duration, written as a number of seconds or as `"500ms"`, `"0.5 s"`, `"2min"` or `"1h"`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Seconds(pub f32);

impl Seconds {
    const MEND: &str = "a duration is a number of seconds, or a string such as \"500ms\" or \"2s\"";
}

impl From<f32> for Seconds {
    fn from(seconds: f32) -> Seconds {
        Seconds(seconds)
    }
}

impl FromStr for Seconds {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Seconds, Self::Err> {
        let text = text.trim();
        let number = text.trim_end_matches(char::is_alphabetic);
        let unit = match &text[number.len()..] {
            "ms" => 0.001,
            "" | "s" | "sec" => 1.0,
            "min" => 60.0,
            "h" => 3600.0,
            _ => return Err(Self::MEND),
        };
        let seconds = (number.trim().parse::<f64>().or(Err(Self::MEND))? * unit) as f32;
        if seconds.is_finite() && seconds >= 0.0 { Ok(Seconds(seconds)) } else { Err(Self::MEND) }
    }
}

impl TryFrom<Value> for Seconds {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Seconds, Self::Error> {
        match value {
            Value::String(text) => text.parse(),
            other => other.as_f64().map(|seconds| Seconds(seconds as f32)).ok_or(Self::MEND),
        }
    }
}

/// A number of things, which may be written `12` or `12.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Count(pub u32);

impl From<u32> for Count {
    fn from(count: u32) -> Count {
        Count(count)
    }
}

impl TryFrom<f64> for Count {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Count, Self::Error> {
        let count = number as u32;
        if f64::from(count) == number {
            Ok(Count(count))
        } else {
            Err("expected a whole number from 0 to 4294967295")
        }
    }
}

/// How damage was dealt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DamageKind {
    /// A blow. It raises the signal `melee_hit`.
    Melee,
    /// A shot or a spell. It raises the signal `projectile_hit`.
    Projectile,
    /// Burning. It raises no suspicion.
    Fire,
    /// One of the world's `damage_kinds`.
    #[serde(untagged)]
    Own(String),
}

impl DamageKind {
    /// As it is written.
    pub fn name(&self) -> &str {
        match self {
            DamageKind::Melee => "melee",
            DamageKind::Projectile => "projectile",
            DamageKind::Fire => "fire",
            DamageKind::Own(name) => name,
        }
    }
}

/// The value of a fact that a world declares.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected true, false or a number")]
pub enum FactValue {
    /// For a boolean.
    Flag(bool),
    /// For the other types: metres, seconds, a percentage or a count.
    Number(f32),
}

impl From<bool> for FactValue {
    fn from(flag: bool) -> FactValue {
        FactValue::Flag(flag)
    }
}

impl From<f32> for FactValue {
    fn from(number: f32) -> FactValue {
        FactValue::Number(number)
    }
}
