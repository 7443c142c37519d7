//! A level as any editor holds it. Lengths are in the editor's pixels.

use std::collections::BTreeMap;

use glam::Vec2;

use super::block::Block;
use super::files::Result;
use crate::authoring::{Entry, Located, Node, Span, Table, Value};

const MAX_LAYERS: usize = 1024;
const MAX_OBJECTS: usize = 200_000;

#[derive(Default)]
pub(crate) struct Level {
    pub(super) span: Span,
    /// Its top left corner, in cells. An infinite map can start anywhere.
    pub(super) corner: [i64; 2],
    pub(super) size: [f64; 2],
    /// The size of a cell, unless the layers that give the terrain have another.
    pub(super) cell: Vec2,
    /// From the bottom up.
    pub(super) layers: Vec<Layer>,
    /// What the numbers in cells stand for: each is a list of tilesets, by rising `first`.
    pub(super) legends: Vec<Vec<Tileset>>,
    objects: usize,
}

#[derive(Default)]
pub(super) struct Layer {
    pub span: Span,
    /// Its name, after those of its groups and a `/` for each.
    pub path: String,
    pub properties: Table,
    /// How far the editor shifts it.
    pub offset: Vec2,
    /// The size of its cells; `None` for a layer of objects.
    pub cell: Option<Vec2>,
    /// Whether it is only a picture of another layer, as an LDtk auto-layer is.
    pub derived: bool,
    pub legend: usize,
    pub blocks: Vec<Block>,
    pub objects: Vec<Object>,
}

/// A Tiled tileset, or the values of an LDtk layer.
#[derive(Default)]
pub(super) struct Tileset {
    pub name: String,
    /// The number in a cell that stands for its tile 0.
    pub first: u32,
    /// Those of its tiles that have a class or a property, by id.
    pub tiles: BTreeMap<u32, TileNotes>,
    pub tile_size: Vec2,
    /// The point by which an object holds one of its tiles, from 0 to 1.
    pub anchor: Vec2,
}

#[derive(Default)]
pub(super) struct TileNotes {
    pub class: String,
    pub properties: Table,
    /// Its size in its file.
    pub bytes: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Shape {
    /// A rectangle, an ellipse or a point.
    #[default]
    Solid,
    Polygon,
    Line,
}

/// A Tiled object or an LDtk entity.
#[derive(Default)]
pub(crate) struct Object {
    pub span: Span,
    /// What another object's property holds to refer to it.
    pub id: String,
    pub name: String,
    pub class: String,
    pub shape: Shape,
    /// Its corners, of which there is at least one.
    pub outline: Vec<Vec2>,
    pub rotation_deg: f32,
    /// Keys are in lower case. A value is text, a list of points, or a table.
    pub properties: Table,
}

impl Level {
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.layers.iter().flat_map(|layer| &layer.objects)
    }

    pub(super) fn add(&mut self, layer: Layer) -> Result {
        if self.layers.len() == MAX_LAYERS {
            return Err((layer.span, format!("a level has at most {MAX_LAYERS} layers").into()));
        }
        self.layers.push(layer);
        Ok(())
    }

    /// Makes room for one more object.
    pub(super) fn count_object(&mut self, span: Span) -> Result {
        self.objects += 1;
        if self.objects > MAX_OBJECTS {
            return Err((span, format!("a level has at most {MAX_OBJECTS} objects").into()));
        }
        Ok(())
    }
}

impl Object {
    /// The least and the greatest corner of the box round it.
    pub fn bounds(&self) -> (Vec2, Vec2) {
        let grow = |(low, high): (Vec2, Vec2), &point| (low.min(point), high.max(point));
        self.outline.iter().fold((Vec2::INFINITY, Vec2::NEG_INFINITY), grow)
    }
}

/// The corners of a box whose top left one is at zero.
pub(super) fn corners(size: Vec2) -> [Vec2; 4] {
    [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|corner| corner * size)
}

/// Sets a property. Editors write empty text for one that has no value.
pub(super) fn set_property(table: &mut Table, key: Located<String>, node: Node) -> Result {
    const MAX_PROPERTIES: usize = 256;
    let key = Located { value: key.value.trim().to_lowercase(), ..key };
    table.0.retain(|entry| entry.key.value != key.value);
    if table.0.len() == MAX_PROPERTIES {
        return Err((
            key.span,
            format!("one thing has at most {MAX_PROPERTIES} properties").into(),
        ));
    }
    if node.value != Value::Text(String::new()) {
        table.0.push(Entry { key, node });
    }
    Ok(())
}

pub(super) fn text_node(text: Located<String>) -> Node {
    Node { value: text.value.trim().into(), span: text.span }
}
