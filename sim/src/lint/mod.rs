//! Warnings about machines: what loads, but is probably not what the designer meant.

mod rules;
mod states;
mod what_if;

pub(crate) use rules::lint_rules;
pub(crate) use states::lint_states;
pub(crate) use what_if::Budget;

use crate::authoring::{Complaint, Reader, Span};
use crate::machine::Chart;

/// A built-in part cannot be mended, so then the machine that inherits it is marked instead.
fn warn<A>(reader: &Reader, chart: &Chart<A>, span: Span, complaint: Complaint) {
    reader.warn(if span.is_built_in() { chart.name.span } else { span }, complaint);
}
