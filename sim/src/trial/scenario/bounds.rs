//! What a scenario expects of a number.

use serde_json::{Value as Json, json};

use crate::base::keys::kind::Kind;
use crate::base::keys::{Diagnostic, Node};

/// A plain number matches anything this near, so that nobody has to write a float exactly.
const TOLERANCE: f32 = 0.01;

/// Both ends are included.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds(f32, f32);

impl Bounds {
    pub const AT_LEAST_ONE: Bounds = Bounds(1.0, f32::INFINITY);

    pub fn hold(self, value: f32) -> bool {
        (self.0..=self.1).contains(&value)
    }

    fn about(value: f32) -> Bounds {
        Bounds(value - TOLERANCE, value + TOLERANCE)
    }

    fn parse(text: &str) -> Option<Bounds> {
        let number =
            |text: &str| text.trim().parse().ok().filter(|number: &f32| number.is_finite());
        let sign = text.len() - text.trim_start_matches(['<', '>', '=']).len();
        Some(match (text.split_at(sign), text.split_once("..")) {
            (_, Some((low, high))) => Bounds(number(low)?, number(high)?),
            (("<", rest), _) => Bounds(f32::NEG_INFINITY, number(rest)?.next_down()),
            (("<=", rest), _) => Bounds(f32::NEG_INFINITY, number(rest)?),
            ((">", rest), _) => Bounds(number(rest)?.next_up(), f32::INFINITY),
            ((">=", rest), _) => Bounds(number(rest)?, f32::INFINITY),
            (("" | "=" | "==", rest), _) => Bounds::about(number(rest)?),
            _ => return None,
        })
    }
}

/// Reads [`Bounds`]: `5`, `"< 5"`, `">= 5"` or `"2..4"`.
pub(super) struct Amount;

impl Kind for Amount {
    type Value = Bounds;

    fn read(&self, node: &Node, _: u32) -> Result<Bounds, Diagnostic> {
        let exact = node.value.as_number().map(|number| Bounds::about(number as f32));
        let bounds = exact.or_else(|| Bounds::parse(node.value.as_text()?.trim()));
        bounds.filter(|Bounds(low, high)| low <= high).ok_or_else(|| {
            node.value.is_not("a number or a comparison").help("write `5`, \"< 5\" or \"2..4\"")
        })
    }

    fn schema(&self) -> Json {
        json!({ "type": ["number", "string"], "title": "comparison" })
    }
}
