//! What selections and queries need.

use throng_protocol::query::*;
use throng_protocol::{Position, Selection, Who};

use super::value::number;
use super::{BatchValidator, Checked, InField};
use crate::base::keys::Diagnostic;
use crate::rules::archetype::ArchetypeId;

/// How far from the origin a point of a shape may lie, and how large that may be, in metres.
const FAR: f32 = 1e6;

fn point(field: &'static str, at: Position) -> Checked {
    at.or_at_height(0.0).to_array().into_iter().try_for_each(|part| number(field, part, -FAR..=FAR))
}

impl BatchValidator<'_> {
    pub fn check_query(&self, query: &Query) -> Checked {
        let ends =
            |from, to| self.position(from).in_field("from").and(self.position(to).in_field("to"));
        match query {
            Query::Path(Path { from, to, archetype, .. }) => {
                ends(*from, *to).and(self.archetype(archetype))
            }
            Query::NearestWalkable(NearestWalkable { at, archetype, .. }) => {
                point("at", *at).and(self.archetype(archetype))
            }
            Query::RandomPoint(RandomPoint { at, radius, archetype, .. }) => {
                self.position(*at).in_field("at")?;
                number("radius", *radius, 0.0..=FAR).and(self.archetype(archetype))
            }
            Query::GroundHeight(GroundHeight { at, .. }) => self.position(*at).in_field("at"),
            // A shot may well be aimed past the edge, where all is wall.
            Query::Ray(Ray { from, to, ignore, .. }) => {
                self.position(*from).in_field("from")?;
                point("to", *to)?;
                let mut ignored = ignore.iter().filter(|who| !self.is_gone(who));
                ignored.try_for_each(|who| self.creature(who).map(drop)).in_field("ignore")
            }
            Query::LineOfSight(LineOfSight { from, to, .. }) => ends(*from, *to),
            Query::Within(Within { who, .. }) => self.selection(who),
            Query::OneEntity(OneEntity { who, .. }) => one("who", who),
            _ => Ok(()),
        }
    }

    pub(super) fn selection(&self, selection: &Selection) -> Checked {
        let Selection {
            circle,
            r#box,
            cone,
            line,
            z,
            archetype,
            tag,
            faction,
            state,
            in_sight,
            ..
        } = selection;
        let shapes = selection.shapes().count() + usize::from(r#box.is_some());
        if shapes > 1 {
            return Err("give one of `circle`, `box`, `cone` and `line`").in_field("who");
        }
        if shapes == 0 && [archetype, tag, faction, state].iter().all(|sort| sort.is_none()) {
            return Err("give a shape, or an `archetype`, a `tag`, a `faction` or a `state`")
                .in_field("who");
        }
        if in_sight.is_some() && selection.shapes().count() == 0 {
            return Err("this needs a `circle`, a `cone` or a `line`").in_field("in_sight");
        }
        for circle in circle.iter() {
            point("circle", circle.at).and(number("circle", circle.radius, 0.0..=FAR))?;
        }
        for cone in cone.iter() {
            point("cone", cone.at).and(number("cone", cone.radius, 0.0..=FAR))?;
            number("cone", cone.facing_deg, -FAR..=FAR).and(number(
                "cone",
                cone.angle_deg,
                0.0..=360.0,
            ))?;
        }
        for line in line.iter() {
            point("line", line.from).and(point("line", line.to)).and(number(
                "line",
                line.width,
                0.0..=FAR,
            ))?;
        }
        r#box.iter().try_for_each(|area| self.area(*area)).in_field("box")?;
        for end in z.iter().flat_map(|z| <[f32; 2]>::from(z.range().into_inner())) {
            number("z", end, -FAR..=FAR)?;
        }
        self.archetype(archetype).and(self.faction(faction))?;
        state.iter().try_for_each(|state| self.any_state(state)).in_field("state")
    }

    fn archetype(&self, name: &Option<String>) -> Checked {
        name.iter().try_for_each(|name| self.rules.archetype(name).map(drop)).in_field("archetype")
    }

    fn any_state(&self, path: &str) -> Result<(), Diagnostic> {
        let mut all = (0..self.rules.stats.len()).map(|index| ArchetypeId(index as u16));
        match path == "ordered" || all.any(|archetype| self.rules.state(archetype, path).is_ok()) {
            true => Ok(()),
            false => Err(Diagnostic::unknown("state", path, std::iter::empty())),
        }
    }
}

fn one(field: &'static str, who: &Who) -> Checked {
    if let Who::Many(_) = who { Err("this takes an id or a name").in_field(field) } else { Ok(()) }
}
