//! Objects, with what they inherit from templates and tiles.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;

use glam::Vec2;
use throng_protocol::internal::direction_of;

use super::{properties, tileset};
use crate::authoring::{Located, Table, quoted};
use crate::level::element::Element;
use crate::level::files::{Files, Result};
use crate::level::model::{Object, Shape, Tileset, corners, set_property};

const ELLIPSE_CORNERS: u8 = 32;

/// Each template that has been read, and its size in bytes.
pub(super) type Templates = BTreeMap<PathBuf, (Draft, usize)>;

/// All that an object can inherit.
#[derive(Clone, Default)]
pub(super) struct Draft {
    class: Option<String>,
    size: Vec2,
    rotation_deg: f32,
    /// The point by which it is held, from 0 to 1.
    anchor: Vec2,
    is_ellipse: bool,
    points: Option<(Shape, Vec<Vec2>)>,
    properties: Table,
}

pub(super) fn read(
    files: &mut Files,
    source: &Element,
    tilesets: &[Tileset],
    templates: &mut Templates,
) -> Result<Object> {
    let mut draft = Draft::default();
    if let Some(name) = source.text("template") {
        let (template, bytes) = match templates.entry(files.sources.resolve(&name)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(read_template(files, &name)?),
        };
        files.spend(*bytes, name.span)?;
        draft = template.clone();
    }
    draft.overlay(files, source, tilesets)?;

    let (at, turn) = (source.pair("x", "y")?, direction_of(draft.rotation_deg));
    let (shape, points) = draft.points.take().unwrap_or_else(|| (Shape::Solid, draft.outline()));
    Ok(Object {
        span: source.span(),
        id: source.word("id"),
        // A template's name is shared by all its objects, and so names none of them.
        name: source.word("name").trim().into(),
        class: draft.class.unwrap_or_default(),
        shape,
        outline: points.into_iter().map(|point| at + turn.rotate(point)).collect(),
        rotation_deg: draft.rotation_deg,
        properties: draft.properties,
    })
}

fn read_template(files: &mut Files, name: &Located<String>) -> Result<(Draft, usize)> {
    let file = files.open("template", name)?;
    let text = files.text(file);
    Element::with_root(file, &text, |template| {
        let set = template.child("tileset").map(|set| tileset::read(files, &set)).transpose()?;
        let object = template.child("object");
        let object = object.ok_or_else(|| template.fault("the template has no object"))?;
        let mut draft = Draft::default();
        let inherited = draft.overlay(files, &object, set.as_slice())?;
        Ok((draft, text.len() + inherited))
    })
}

impl Draft {
    /// Takes what an element says, and returns how many bytes it inherits from its tile.
    fn overlay(&mut self, files: &mut Files, source: &Element, sets: &[Tileset]) -> Result<usize> {
        let mut inherited = 0;
        if let Some((set, notes)) = source.whole("gid")?.and_then(|gid| tileset::find(sets, gid)) {
            self.anchor = set.anchor;
            if let Some(notes) = notes {
                inherited = notes.bytes;
                files.spend(inherited, source.span())?;
                self.class = self.class.take().or(Some(notes.class.clone()));
                let own = std::mem::replace(&mut self.properties, notes.properties.clone());
                for entry in own.0 {
                    set_property(&mut self.properties, entry.key, entry.node)?;
                }
            }
            // Old versions gave a tile's object no size.
            self.size = if self.size == Vec2::ZERO { set.tile_size } else { self.size };
        }
        for (key, side) in [("width", &mut self.size.x), ("height", &mut self.size.y)] {
            *side = source.number(key)?.filter(|&side| side != 0.0).unwrap_or(*side);
        }
        self.class = tileset::class_of(source).or(self.class.take());
        self.rotation_deg = source.number("rotation")?.unwrap_or(self.rotation_deg);
        self.is_ellipse |= source.child("ellipse").is_some() || source.word("ellipse") == "true";
        for (key, shape) in [("polygon", Shape::Polygon), ("polyline", Shape::Line)] {
            let points = read_points(source, key)?;
            if !points.is_empty() {
                self.points = Some((shape, points));
            }
        }
        properties::read(source, &mut self.properties)?;
        Ok(inherited)
    }

    fn outline(&self) -> Vec<Vec2> {
        let corner = -self.anchor * self.size;
        let on_ellipse = |step: u8| {
            let direction = direction_of(f32::from(step) * 360.0 / f32::from(ELLIPSE_CORNERS));
            corner + (direction + 1.0) / 2.0 * self.size
        };
        match self.is_ellipse {
            true => (0..ELLIPSE_CORNERS).map(on_ellipse).collect(),
            false => corners(self.size).map(|point| corner + point).into(),
        }
    }
}

fn read_points(object: &Element, key: &str) -> Result<Vec<Vec2>> {
    if object.tag().is_none() {
        return object.items(key).map(|point| point?.pair("x", "y")).collect();
    }
    let Some(points) = object.child(key).and_then(|shape| shape.text("points")) else {
        return Ok(Vec::new());
    };
    let point = |text: &str| {
        let (x, y) = text.split_once(',')?;
        let point = Vec2::new(x.parse().ok()?, y.parse().ok()?);
        point.abs().cmple(Vec2::splat(1e9)).all().then_some(point)
    };
    let refusal = |text| (points.span, format!("{} is not a point", quoted(text)).into());
    points.value.split_whitespace().map(|text| point(text).ok_or_else(|| refusal(text))).collect()
}
