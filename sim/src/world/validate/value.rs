//! Judges places and numbers. No NaN gets past here, and so none reaches an index.

use std::ops::RangeInclusive;

use glam::Vec2;
use throng_protocol::command::Seconds;
use throng_protocol::{Area, Heights, Position};

use super::{BatchValidator, Checked, InField};
use crate::base::keys::Diagnostic;
use crate::base::keys::kind::{MAX_DISTANCE, MAX_SECONDS, within};
use crate::rules::archetype::ArchetypeId;
use crate::state::hazard::{CellRect, Fires};

/// How far from the origin the edge of an area may lie, in metres.
const MAX_EDGE: f32 = 1e7;

/// Judges a number, if there is one.
pub(super) fn number(
    field: &'static str,
    value: impl Into<Option<f32>>,
    range: RangeInclusive<f32>,
) -> Checked {
    value.into().map_or(Ok(0.0), |value| within(value, range)).map(drop).in_field(field)
}

pub(super) fn duration(seconds: impl Into<Option<Seconds>>) -> Checked {
    number("for", seconds.into().map(|Seconds(seconds)| seconds), 0.0..=MAX_SECONDS)
}

impl BatchValidator<'_> {
    /// A place at which an enemy is to be.
    pub(super) fn place_for(
        &self,
        archetype: Option<ArchetypeId>,
        at: Position,
    ) -> Result<(), Diagnostic> {
        let walks = archetype.is_some_and(|archetype| self.rules.stats[archetype.index()].walks());
        if walks { self.grounded(at) } else { self.position(at) }
    }

    pub(super) fn position(&self, position: Position) -> Result<(), Diagnostic> {
        let Position { xy, z } = position;
        if !position.or_at_height(0.0).is_finite() {
            return Err(format!("{:?} is not a finite position", Vec::from(position)).into());
        }
        within(z.unwrap_or(0.0), -MAX_DISTANCE..=MAX_DISTANCE)?;
        match self.map {
            Some(map) if !map.contains(xy) => Err(self.off_the_map(&xy.to_array())),
            _ => Ok(()),
        }
    }

    /// An area may hang over the edge, but must touch the map.
    pub(super) fn area(&self, area: Area) -> Result<(), Diagnostic> {
        let Area { min, max } = area;
        if !min.is_finite() || !max.is_finite() || min.cmpgt(max).any() {
            return Err(format!("{:?} is not a finite area", Vec::from(area)).into());
        }
        for edge in [min.x, min.y, max.x, max.y] {
            within(edge, -MAX_EDGE..=MAX_EDGE)?;
        }
        match self.map.map(|map| map.bounds()) {
            Some(map) if max.cmplt(map.min).any() || min.cmpge(map.max).any() => {
                Err(self.off_the_map(&Vec::from(area)))
            }
            _ => Ok(()),
        }
    }

    /// The place of something that stands on the ground. A flat map has no ground at other heights.
    pub(super) fn grounded(&self, position: Position) -> Result<(), Diagnostic> {
        self.position(position)?;
        match self.map.filter(|map| !map.has_height()) {
            Some(_) => self.heights(None, position.z.map(Heights::At)),
            None => Ok(()),
        }
    }

    /// The floors that an area names. It must have one of them.
    pub(super) fn heights(&self, area: Option<Area>, z: Option<Heights>) -> Result<(), Diagnostic> {
        let Some(range) = z.map(Heights::range) else { return Ok(()) };
        for end in [range.start(), range.end()] {
            within(*end, -MAX_EDGE..=MAX_EDGE)?;
        }
        let Some(map) = self.map.filter(|_| !self.is_stored) else { return Ok(()) };
        if !map.has_height() && !range.contains(&0.0) {
            let help = "leave the height out, or give `[map] file` a 3D level";
            return Err(
                Diagnostic::new("the map is flat, and has no floor at that height").help(help)
            );
        }
        let area = area.unwrap_or(map.bounds());
        let around = Area { min: area.min - map.cell_size(), max: area.max + map.cell_size() };
        if !map.has_height() || map.cells_in(around, z).next().is_some() {
            return Ok(());
        }
        let heights = || map.cells_in(around, None).filter_map(|cell| map.elevation(cell));
        let help = match heights().reduce(f32::min).zip(heights().reduce(f32::max)) {
            Some((lowest, highest)) => {
                format!("its floors lie from z = {lowest:.1} to {highest:.1}")
            }
            None => "it has no floor at all".into(),
        };
        Err(Diagnostic::new("the area has no floor at that height").help(help))
    }

    fn off_the_map(&self, numbers: &[f32]) -> Diagnostic {
        let Vec2 { x, y } = self.map.map(|map| map.size()).unwrap_or_default();
        let corner = self.map.map(|map| map.bounds().min).filter(|&corner| corner != Vec2::ZERO);
        let from = corner.map(|corner| format!(", from {corner}")).unwrap_or_default();
        Diagnostic::new(format!("{numbers:?} is off the map"))
            .help(format!("the map is {x} m by {y} m{from}"))
    }

    pub(super) fn fire_size(&self, area: Area) -> Result<(), Diagnostic> {
        match self.map.map(|map| CellRect::of_area(map, area).count()) {
            Some(cells) if cells > Fires::MAX_CELLS => {
                Err(format!("a fire covers at most {} cells", Fires::MAX_CELLS).into())
            }
            _ => Ok(()),
        }
    }

    /// Metres in a cell.
    pub(super) fn cell_size(&self) -> f32 {
        self.map.map_or(MAX_DISTANCE, |map| map.cell_size())
    }
}
