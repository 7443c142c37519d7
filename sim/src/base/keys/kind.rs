//! The kinds of value that a key can hold. Pass one to a method of [`Params`](crate::Params).

use std::ops::RangeInclusive;

use glam::Vec2;
use serde_json::{Value as Json, json};
use throng_protocol::command::Seconds;
use throng_protocol::{Area, Heights, Position};

use super::{Diagnostic, Located, Node, Value, check_name};
use crate::base::time::{TickRate, Ticks};

/// What a number measures. A guard compares only like with like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Unit {
    /// True or false, as 1 or 0.
    Boolean,
    /// Metres.
    Distance,
    /// Seconds.
    Duration,
    /// From 0 to 100.
    Percent,
    /// A plain number.
    Count,
}

impl Unit {
    pub(crate) const ALL: [(&str, Unit); 5] = [
        ("boolean", Unit::Boolean),
        ("distance", Unit::Distance),
        ("duration", Unit::Duration),
        ("percent", Unit::Percent),
        ("count", Unit::Count),
    ];

    pub(crate) fn name(self) -> &'static str {
        Unit::ALL[self as usize].0
    }
}

/// A way to read a value. Only this crate implements it.
pub trait Kind {
    /// What it reads as.
    type Value;

    #[doc(hidden)]
    fn read(&self, node: &Node, tick_rate: u32) -> Result<Self::Value, Diagnostic>;

    #[doc(hidden)]
    fn schema(&self) -> Json;

    /// What a guard sees when it names this key.
    #[doc(hidden)]
    fn quantity(&self, _value: &Self::Value, _tick_rate: u32) -> Option<(Unit, f32)> {
        None
    }
}

/// The longest distance in a file, in metres.
pub(crate) const MAX_DISTANCE: f32 = 10_000.0;
/// The longest duration in a file or a command, in seconds: a week.
pub(crate) const MAX_SECONDS: f32 = 604_800.0;

pub(crate) fn within(number: f32, range: RangeInclusive<f32>) -> Result<f32, Diagnostic> {
    if range.contains(&number) {
        return Ok(number);
    }
    // `Debug` writes a huge number with an exponent, where `Display` writes every digit.
    let [number, low, high] = [number, *range.start(), *range.end()]
        .map(|number| format!("{number:?}").trim_end_matches(".0").to_owned());
    let mend = format!("it must be from {low} to {high}");
    Err(Diagnostic::new(format!("{number} is out of range")).help(mend))
}

/// A plain number, or text that is a number followed by `suffix`.
fn suffixed(value: &Value, suffix: &str) -> Option<f32> {
    let written = || value.as_text()?.trim().strip_suffix(suffix)?.trim().parse().ok();
    value.as_number().or_else(written).map(|number: f64| number as f32)
}

/// Metres: `12`, `1.8` or `"12m"`.
#[derive(Clone, Copy, Debug)]
pub struct Distance;

impl Kind for Distance {
    type Value = f32;

    fn read(&self, node: &Node, tick_rate: u32) -> Result<f32, Diagnostic> {
        Length(0.0..=MAX_DISTANCE).read(node, tick_rate)
    }

    fn schema(&self) -> Json {
        json!({ "type": ["number", "string"], "minimum": 0, "pattern": "m\\s*$" })
    }

    fn quantity(&self, metres: &f32, _: u32) -> Option<(Unit, f32)> {
        Some((Unit::Distance, *metres))
    }
}

/// A length of time, rounded up to whole ticks: `0.5`, `"0.5 s"` or `"500ms"`.
#[derive(Clone, Copy, Debug)]
pub struct Duration;

impl Kind for Duration {
    type Value = Ticks;

    fn read(&self, node: &Node, tick_rate: u32) -> Result<Ticks, Diagnostic> {
        let written = || node.value.as_text()?.parse().ok().map(|Seconds(seconds)| seconds);
        let seconds = node.value.as_number().map(|number| number as f32).or_else(written);
        let refusal = || node.value.is_not("a duration").help("write `0.5`, \"0.5s\" or \"500ms\"");
        Ok(Ticks::from_seconds(within(seconds.ok_or_else(refusal)?, 0.0..=MAX_SECONDS)?, tick_rate))
    }

    fn schema(&self) -> Json {
        json!({ "type": ["number", "string"], "minimum": 0, "pattern": "[0-9]\\s*(ms|s|sec|min|h)?\\s*$" })
    }

    fn quantity(&self, ticks: &Ticks, tick_rate: u32) -> Option<(Unit, f32)> {
        Some((Unit::Duration, TickRate::new(tick_rate).seconds(*ticks)))
    }
}

/// From 0 to 100: `"20%"` or `20`.
#[derive(Clone, Copy, Debug)]
pub struct Percent;

impl Kind for Percent {
    type Value = f32;

    fn read(&self, node: &Node, _: u32) -> Result<f32, Diagnostic> {
        let refusal = || node.value.is_not("a percentage").help("write \"20%\"");
        within(suffixed(&node.value, "%").ok_or_else(refusal)?, 0.0..=100.0)
    }

    fn schema(&self) -> Json {
        json!({ "type": ["number", "string"], "minimum": 0, "maximum": 100, "pattern": "%\\s*$" })
    }

    fn quantity(&self, percent: &f32, _: u32) -> Option<(Unit, f32)> {
        Some((Unit::Percent, *percent))
    }
}

/// A number in a range.
#[derive(Clone, Debug)]
pub struct Number(pub RangeInclusive<f32>);

/// Damage, healing or health.
pub(crate) const AMOUNT: Number = Number(0.0..=1e9);
/// Metres a second.
pub(crate) const SPEED: Number = Number(0.0..=200.0);
/// The full angle of a cone.
pub(crate) const CONE: Number = Number(0.0..=360.0);

impl Kind for Number {
    type Value = f32;

    fn read(&self, node: &Node, _: u32) -> Result<f32, Diagnostic> {
        let number = node.value.as_number().ok_or_else(|| node.value.is_not("a number"))?;
        within(number as f32, self.0.clone())
    }

    fn schema(&self) -> Json {
        // Through text, so that 0.05 is not widened to 0.05000000074505806.
        let exact = |bound: &f32| bound.to_string().parse::<f64>().ok();
        json!({ "type": "number", "minimum": exact(self.0.start()), "maximum": exact(self.0.end()) })
    }

    fn quantity(&self, number: &f32, _: u32) -> Option<(Unit, f32)> {
        Some((Unit::Count, *number))
    }
}

/// A [`Distance`] in a range.
pub(crate) struct Length(pub RangeInclusive<f32>);

impl Kind for Length {
    type Value = f32;

    fn read(&self, node: &Node, _: u32) -> Result<f32, Diagnostic> {
        let refusal =
            || node.value.is_not("a distance").help("write metres, such as `12` or `1.8`");
        within(suffixed(&node.value, "m").ok_or_else(refusal)?, self.0.clone())
    }

    fn schema(&self) -> Json {
        let mut schema = Number(self.0.clone()).schema();
        schema["type"] = json!(["number", "string"]);
        schema
    }

    fn quantity(&self, metres: &f32, tick_rate: u32) -> Option<(Unit, f32)> {
        Distance.quantity(metres, tick_rate)
    }
}

/// A whole number in a range: `12` or `12.0`.
#[derive(Clone, Debug)]
pub struct Whole<T>(pub RangeInclusive<T>);

impl<T: Copy + Into<i128> + TryFrom<i128>> Kind for Whole<T> {
    type Value = T;

    fn read(&self, node: &Node, _: u32) -> Result<T, Diagnostic> {
        let whole = match node.value {
            Value::Whole(whole) => whole,
            Value::Number(number) if number.fract() == 0.0 => number as i128,
            ref other => return Err(other.is_not("a whole number")),
        };
        let (low, high): (i128, i128) = ((*self.0.start()).into(), (*self.0.end()).into());
        T::try_from(whole).ok().filter(|_| (low..=high).contains(&whole)).ok_or_else(|| {
            Diagnostic::new(format!("{whole} is out of range"))
                .help(format!("it must be from {low} to {high}"))
        })
    }

    fn schema(&self) -> Json {
        let bound = |bound: &T| Value::Whole((*bound).into()).to_json();
        json!({ "type": "integer", "minimum": bound(self.0.start()), "maximum": bound(self.0.end()) })
    }

    fn quantity(&self, whole: &T, _: u32) -> Option<(Unit, f32)> {
        Some((Unit::Count, Into::<i128>::into(*whole) as f32))
    }
}

/// `true` or `false`.
#[derive(Clone, Copy, Debug)]
pub struct Flag;

impl Kind for Flag {
    type Value = bool;

    fn read(&self, node: &Node, _: u32) -> Result<bool, Diagnostic> {
        match node.value {
            Value::Flag(flag) => Ok(flag),
            ref other => Err(other.is_not("`true` or `false`")),
        }
    }

    fn schema(&self) -> Json {
        json!({ "type": "boolean" })
    }
}

/// A string.
#[derive(Clone, Copy, Debug)]
pub struct Text;

impl Kind for Text {
    type Value = String;

    fn read(&self, node: &Node, _: u32) -> Result<String, Diagnostic> {
        node.value.as_text().map(str::to_owned).ok_or_else(|| node.value.is_not("text in quotes"))
    }

    fn schema(&self) -> Json {
        json!({ "type": "string" })
    }
}

/// A value of one unit, as a fact holds it.
pub(crate) struct Measured(pub Unit);

impl Kind for Measured {
    type Value = f32;

    fn read(&self, node: &Node, tick_rate: u32) -> Result<f32, Diagnostic> {
        match self.0 {
            Unit::Boolean => Flag.read(node, tick_rate).map(f32::from),
            Unit::Distance => Distance.read(node, tick_rate),
            Unit::Duration => {
                Duration.read(node, tick_rate).map(|ticks| TickRate::new(tick_rate).seconds(ticks))
            }
            Unit::Percent => Percent.read(node, tick_rate),
            Unit::Count => Number(-1e9..=1e9).read(node, tick_rate),
        }
    }

    fn schema(&self) -> Json {
        json!({ "type": ["boolean", "number", "string"] })
    }
}

/// A string that is fit to be a name.
pub(crate) struct Name;

impl Kind for Name {
    type Value = String;

    fn read(&self, node: &Node, tick_rate: u32) -> Result<String, Diagnostic> {
        Text.read(node, tick_rate).and_then(|name| check_name(&name).map(|()| name))
    }

    fn schema(&self) -> Json {
        Text.schema()
    }
}

/// The least and the greatest of a range: `"1s..3s"`, `[1, 3]`, or one value for both.
#[derive(Clone, Copy, Debug)]
pub struct Between<K>(pub K);

impl<K: Kind<Value: PartialOrd>> Kind for Between<K> {
    type Value = (K::Value, K::Value);

    fn read(&self, node: &Node, tick_rate: u32) -> Result<Self::Value, Diagnostic> {
        let end = |text: &str| text.trim().parse().map_or_else(|_| text.into(), Value::Number);
        let (low, high) = match (&node.value, node.value.as_text().and_then(|t| t.split_once("..")))
        {
            (_, Some((low, high))) => (end(low), end(high)),
            (Value::List(ends), _) if ends.len() == 2 => {
                (ends[0].value.clone(), ends[1].value.clone())
            }
            (single, _) => (single.clone(), single.clone()),
        };
        let read = |value| self.0.read(&Node { value, span: node.span }, tick_rate);
        let (low, high) = (read(low)?, read(high)?);
        if low > high {
            return Err(
                Diagnostic::new("this range runs backwards").help("put the smaller end first")
            );
        }
        Ok((low, high))
    }

    fn schema(&self) -> Json {
        json!({ "type": ["number", "string", "array"] })
    }
}

/// One of a few words.
pub(crate) struct OneOf<'a, T>(pub &'a [(&'static str, T)]);

impl<T: Copy> Kind for OneOf<'_, T> {
    type Value = T;

    fn read(&self, node: &Node, tick_rate: u32) -> Result<T, Diagnostic> {
        let word = Text.read(node, tick_rate)?;
        let found = self.0.iter().find(|(known, _)| *known == word).map(|&(_, value)| value);
        found.ok_or_else(|| {
            Diagnostic::unknown("choice", &word, self.0.iter().map(|(known, _)| *known))
        })
    }

    fn schema(&self) -> Json {
        json!({ "enum": self.0.iter().map(|(word, _)| *word).collect::<Vec<_>>() })
    }
}

/// A number, or a word that stands for one.
pub(crate) struct NumberOr<'a>(pub Number, pub OneOf<'a, f32>);

impl Kind for NumberOr<'_> {
    type Value = f32;

    fn read(&self, node: &Node, tick_rate: u32) -> Result<f32, Diagnostic> {
        match node.value.as_text() {
            Some(_) => self.1.read(node, tick_rate),
            None => self.0.read(node, tick_rate),
        }
    }

    fn schema(&self) -> Json {
        json!({ "anyOf": [self.0.schema(), self.1.schema()] })
    }
}

fn numbers(node: &Node) -> Option<Vec<f32>> {
    let Value::List(items) = &node.value else { return None };
    items.iter().map(|item| item.value.as_number().map(|number| number as f32)).collect()
}

/// `[x, y]` or `[x, y, z]`.
pub(crate) struct Place;

impl Kind for Place {
    type Value = Position;

    fn read(&self, node: &Node, _: u32) -> Result<Position, Diagnostic> {
        let position = numbers(node).and_then(|numbers| numbers.try_into().ok());
        position.ok_or_else(|| node.value.is_not("a position").help("write [x, y] or [x, y, z]"))
    }

    fn schema(&self) -> Json {
        json!({ "type": "array", "items": { "type": "number" }, "minItems": 2, "maxItems": 3 })
    }
}

/// `[x0, y0, x1, y1]`.
pub(crate) struct Rectangle;

impl Kind for Rectangle {
    type Value = Area;

    fn read(&self, node: &Node, _: u32) -> Result<Area, Diagnostic> {
        match numbers(node).as_deref() {
            Some(&[x0, y0, x1, y1]) => Ok(Area::new(Vec2::new(x0, y0), Vec2::new(x1, y1))),
            _ => Err(node.value.is_not("an area").help("write [x0, y0, x1, y1]")),
        }
    }

    fn schema(&self) -> Json {
        json!({ "type": "array", "items": { "type": "number" }, "minItems": 4, "maxItems": 4 })
    }
}

/// The floors of an area: a height, or `[lowest, highest]`.
pub(crate) struct Floors;

impl Kind for Floors {
    type Value = Heights;

    fn read(&self, node: &Node, _: u32) -> Result<Heights, Diagnostic> {
        let height = |z: f32| within(z, -MAX_DISTANCE..=MAX_DISTANCE);
        match (node.value.as_number(), numbers(node).as_deref()) {
            (Some(z), _) => Ok(Heights::At(height(z as f32)?)),
            (_, Some(&[low, high])) => Ok(Heights::Between(height(low)?, height(high)?)),
            _ => Err(node.value.is_not("a height").help("write `4`, or [lowest, highest]")),
        }
    }

    fn schema(&self) -> Json {
        json!({ "type": ["number", "array"], "items": { "type": "number" }, "minItems": 2, "maxItems": 2 })
    }
}

/// Another kind, with the place where it was written.
pub(crate) struct At<K>(pub K);

impl<K: Kind> Kind for At<K> {
    type Value = Located<K::Value>;

    fn read(&self, node: &Node, tick_rate: u32) -> Result<Self::Value, Diagnostic> {
        Ok(Located { value: self.0.read(node, tick_rate)?, span: node.span })
    }

    fn schema(&self) -> Json {
        self.0.schema()
    }
}
