//! The kinds of value that only encounters have.

use std::ops::RangeInclusive;

use serde_json::{Value as Json, json};
use throng_protocol::Shape;

use crate::base::keys::kind::{AMOUNT, CONE, Kind, Length, Percent, within};
use crate::base::keys::{Diagnostic, Node, Value};
use crate::rules::encounter::effect::Portion;

/// A percentage that may be below 0 or over 100, read as a factor.
pub(crate) struct Factor(pub RangeInclusive<f32>);

impl Kind for Factor {
    type Value = f32;

    fn read(&self, node: &Node, _: u32) -> Result<f32, Diagnostic> {
        // A bare number is refused, since 0.5 could mean a half.
        let percent = node
            .value
            .as_text()
            .and_then(|text| text.trim().strip_suffix('%')?.trim().parse().ok());
        let refusal = || node.value.is_not("a percentage").help("write \"150%\"");
        Ok(within(percent.ok_or_else(refusal)?, self.0.clone())? / 100.0)
    }

    fn schema(&self) -> Json {
        json!({ "type": "string", "pattern": "%\\s*$" })
    }
}

/// `25`, or `"10%"` of a creature's whole health.
pub(super) struct Health;

impl Kind for Health {
    type Value = Portion;

    fn read(&self, node: &Node, rate: u32) -> Result<Portion, Diagnostic> {
        match node.value.as_text() {
            Some(text) if text.contains('%') => {
                Ok(Portion::Share(Percent.read(node, rate)? / 100.0))
            }
            _ => AMOUNT.read(node, rate).map(Portion::Points),
        }
    }

    fn schema(&self) -> Json {
        json!({ "type": ["number", "string"], "title": "number or percentage" })
    }
}

/// `{ circle = 4 }`, `{ ring = [3, 8] }`, `{ cone = [6, 90] }` or `{ line = [12, 2] }`.
pub(crate) struct Shapes;

impl Kind for Shapes {
    type Value = Shape;

    fn read(&self, node: &Node, rate: u32) -> Result<Shape, Diagnostic> {
        let help = "write { circle = RADIUS }, { ring = [INNER, OUTER] }, { cone = [LENGTH, DEGREES] } \
                    or { line = [LENGTH, WIDTH] }";
        let refusal = || node.value.is_not("a shape").help(help);
        let [entry] = &node.value.as_table().ok_or_else(refusal)?.0[..] else {
            return Err(refusal());
        };
        let metres = |size| Length(0.0..=128.0).read(size, rate);
        match (&*entry.key.value, Value::one_or_many(&entry.node)) {
            ("circle", [radius]) => Ok(Shape::Circle(metres(radius)?)),
            ("ring", [near, far]) if metres(near)? < metres(far)? => {
                Ok(Shape::Ring(metres(near)?, metres(far)?))
            }
            ("ring", [_, _]) => {
                Err("the inner radius of a ring comes first, and is less than the outer".into())
            }
            ("cone", [length, angle]) => Ok(Shape::Cone(metres(length)?, CONE.read(angle, rate)?)),
            ("line", [length, width]) => Ok(Shape::Line(metres(length)?, metres(width)?)),
            _ => Err(refusal()),
        }
    }

    fn schema(&self) -> Json {
        let pair = json!({ "type": "array", "minItems": 2, "maxItems": 2 });
        let shapes = json!({ "circle": { "type": ["number", "string"] }, "ring": pair, "cone": pair, "line": pair });
        json!({ "type": "object", "title": "shape", "propertyNames": { "enum": ["circle", "ring", "cone", "line"] }, "allOf": [{ "properties": shapes }] })
    }
}
