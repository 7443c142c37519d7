//! Decides which terrain a level's layers and tiles stand for.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec2;
use throng_protocol::Ground;

use super::Canvas;
use super::block::Block;
use super::files::Result;
use super::model::{Layer, Level, Tileset};
use crate::authoring::{Complaint, Located, Reader, Span, Table, quoted};

/// Of all layers together: four layers of the largest map.
const MAX_CELLS: u64 = 1 << 28;
const MAX_LISTED: usize = 64;

/// What a world file says of a level's terrain.
#[derive(Default)]
pub(crate) struct Mapping {
    pub walls: Option<Vec<Located<String>>>,
    pub layers: Vec<(Located<String>, Ground)>,
    pub tiles: Vec<(Located<String>, Ground)>,
}

pub(crate) fn ground_words() -> [(&'static str, Ground); Ground::ALL.len()] {
    Ground::ALL.map(|ground| (ground.name(), ground))
}

/// An editor's word, such as `Walls`.
fn ground_named(word: &str) -> Option<Ground> {
    let word = word.to_lowercase();
    let named = |ground: &Ground| matches!(word.strip_prefix(ground.name()), Some("" | "s"));
    Ground::ALL.into_iter().find(named)
}

impl Mapping {
    /// `span` is where the world names the level.
    pub fn paint(&self, level: &Level, span: Span, reader: &Reader) -> Result<Canvas> {
        let named = |name| Ok(layers_named(level, name)?.into_iter());
        let (mut walls, mut mapped) = (BTreeSet::new(), BTreeMap::new());
        for name in self.walls.iter().flatten() {
            walls.extend(named(name)?);
        }
        for (name, ground) in &self.layers {
            mapped.extend(named(name)?.map(|layer| (layer, *ground)));
        }
        let given = self.walls.is_some() || !self.layers.is_empty() || !self.tiles.is_empty();
        let guessed = if given { Vec::new() } else { guess_walls(level) };

        let chosen = walls.iter().chain(mapped.keys()).chain(&guessed);
        let cells = chosen.filter_map(|&layer| level.layers[layer].cell);
        let cell = cells.chain((!self.tiles.is_empty()).then_some(level.cell)).reduce(Vec2::min);
        let mut painter = Painter::new(level, cell.unwrap_or(level.cell), reader)?;

        self.paint_tiles(&mut painter, &mapped)?;
        for &layer in &walls {
            painter.paint(&level.layers[layer], |_| Some(Ground::Wall))?;
        }
        if !painter.canvas.has(Ground::Wall) {
            for layer in guessed.iter().map(|&layer| &level.layers[layer]) {
                let legend = level.legends.get(layer.legend).map_or(&[][..], Vec::as_slice);
                let named = each_tile(legend).filter_map(|(number, set, id)| {
                    Some((number, ground_named(&set.tiles[&id].class)?))
                });
                let named: BTreeMap<_, _> = named.collect();
                painter
                    .paint(layer, |number| Some(*named.get(&number).unwrap_or(&Ground::Wall)))?;
            }
        }

        if !painter.painted && self.walls.as_ref().is_none_or(|walls| !walls.is_empty()) {
            let mend = format!("name some in `walls`; {}", list_layers(level));
            if !given && guessed.is_empty() {
                let cause = "no layer is known to hold the walls";
                return Err((span, Complaint::new(format!("{cause}: {mend}"))));
            }
            reader.warn(span, Complaint::new("the terrain's layers are empty").help(mend));
        }
        Ok(painter.canvas)
    }

    /// Paints every layer by the first that speaks of a cell: `tiles`, `layers`, the tile's
    /// properties, and the layer's. With `walls`, only the world file speaks.
    fn paint_tiles(&self, painter: &mut Painter, mapped: &BTreeMap<usize, Ground>) -> Result {
        let (level, reader) = (painter.level, painter.reader);
        let stated = |properties: &Table| {
            self.walls.is_none().then(|| ground_in(properties, reader)).flatten()
        };
        let keys: BTreeMap<&str, usize> =
            self.tiles.iter().zip(0..).map(|((key, _), index)| (&*key.value, index)).collect();
        let legends: Vec<_> = (level.legends.iter())
            .map(|legend| {
                let by_property = each_tile(legend).filter_map(|(number, set, id)| {
                    Some((number, stated(&set.tiles[&id].properties)?))
                });
                (tiles_named(legend, &keys), by_property.collect::<BTreeMap<_, _>>())
            })
            .collect();

        let mut used = vec![false; self.tiles.len()];
        for (index, layer) in level.layers.iter().enumerate() {
            let (legend, own) = (legends.get(layer.legend), stated(&layer.properties));
            painter.paint(layer, |number| {
                let legend = legend.filter(|_| number != 0);
                let by_key = legend.and_then(|(by_key, _)| by_key.get(&number)).map(|&key| {
                    used[key] = true;
                    self.tiles[key].1
                });
                let by_property = || legend?.1.get(&number).copied();
                by_key.or(mapped.get(&index).copied()).or_else(by_property).or(own)
            })?;
        }
        for ((key, _), _) in self.tiles.iter().zip(used).filter(|(_, used)| !used) {
            let cause = format!("no cell holds the tile {}", quoted(&key.value));
            let sets = listed(level.legends.iter().flatten().map(|set| &*set.name));
            let help = format!("write an id, a class or `SET:ID`; the sets are {sets}");
            reader.warn(key.span, Complaint::new(cause).help(help));
        }
        Ok(())
    }
}

struct Painter<'a> {
    level: &'a Level,
    reader: &'a Reader,
    canvas: Canvas,
    painted: bool,
    /// The cells that objects have covered so far.
    work: u64,
}

impl<'a> Painter<'a> {
    fn new(level: &'a Level, cell: Vec2, reader: &'a Reader) -> Result<Painter<'a>> {
        let size = [0, 1].map(|axis| (level.size[axis] / f64::from(cell[axis])).ceil());
        let mut canvas = Canvas::new(size).map_err(|cause| (level.span, cause))?;
        let [x, y] = level.corner.map(|along| along as f32);
        (canvas.origin, canvas.cell) = (Vec2::new(x, y) * cell, cell);

        let cells = level.layers.iter().map(|layer| {
            let cells = layer.blocks.iter().map(Block::cell_count).fold(0, u64::saturating_add);
            let scale = layer.cell.map_or(1.0, |own| (own / cell).element_product().max(1.0));
            cells.saturating_mul(scale as u64)
        });
        let cells = cells.fold(0, u64::saturating_add);
        if cells > MAX_CELLS {
            let cause =
                Complaint::new(format!("the map is too large: its layers have {cells} cells"));
            return Err((level.span, cause.help(format!("the limit is {MAX_CELLS}"))));
        }
        Ok(Painter { level, reader, canvas, painted: false, work: 0 })
    }

    /// `ground_of` is given the number in a cell, or 0 for an object.
    fn paint(&mut self, layer: &Layer, mut ground_of: impl FnMut(u32) -> Option<Ground>) -> Result {
        let (corner, cell) = (self.level.corner, layer.cell.unwrap_or(self.canvas.cell));
        let (scale, mut last, mut painted) = (cell / self.canvas.cell, (0, None), false);
        for block in &layer.blocks {
            block.visit(|[x, y], number| {
                if last.0 != number {
                    last = (number, ground_of(number));
                }
                if let Some(ground) = last.1 {
                    self.canvas.paint_cell([x - corner[0], y - corner[1]], scale, ground);
                    painted = true;
                }
            })?;
        }
        if painted && layer.offset.abs().cmpge(cell / 2.0).any() {
            let cause = format!("the layer {} has an offset", quoted(&layer.path));
            let help = "its cells are read where they would be without one";
            self.reader.warn(layer.span, Complaint::new(cause).help(help));
        }
        for object in &layer.objects {
            let Some(ground) = ground_of(0) else { break };
            self.work = self.work.saturating_add(self.canvas.work_for(object));
            if self.work > MAX_CELLS {
                let cause = format!("the shapes that make terrain cover over {MAX_CELLS} cells");
                return Err((object.span, cause.into()));
            }
            self.canvas.paint_object(object, ground);
            painted = true;
        }
        self.painted |= painted;
        Ok(())
    }
}

/// The number in a cell, the set and the id of each tile that has notes.
fn each_tile(legend: &[Tileset]) -> impl Iterator<Item = (u32, &Tileset, u32)> {
    legend.iter().enumerate().flat_map(move |(index, set)| {
        set.tiles.keys().filter_map(move |&id| Some((number_of(legend, index, id)?, set, id)))
    })
}

fn number_of(legend: &[Tileset], set: usize, id: u32) -> Option<u32> {
    let number = legend[set].first.checked_add(id)?;
    legend.get(set + 1).is_none_or(|next| number < next.first).then_some(number)
}

/// For each number in a cell, the key of `tiles` that names it most exactly.
fn tiles_named(legend: &[Tileset], keys: &BTreeMap<&str, usize>) -> BTreeMap<u32, usize> {
    let by_class = each_tile(legend)
        .filter_map(|(number, set, id)| Some((number, *keys.get(&*set.tiles[&id].class)?)));
    let by_id = |qualified: bool| {
        keys.iter().flat_map(move |(key, &index)| {
            let (name, id) = key.rsplit_once(':').map_or((None, *key), |(a, b)| (Some(a), b));
            let id = id.parse().ok().filter(|_| name.is_some() == qualified);
            let sets =
                (0..legend.len()).filter(move |&set| name.is_none_or(|n| n == legend[set].name));
            sets.filter_map(move |set| Some((number_of(legend, set, id?)?, index)))
        })
    };
    let mut named = BTreeMap::new();
    named.extend(by_id(false).chain(by_class).chain(by_id(true)));
    named
}

/// What the properties `terrain` and `collides` say.
fn ground_in(properties: &Table, reader: &Reader) -> Option<Ground> {
    let text = |key| properties.get(key).and_then(|node| Some((node.value.as_text()?, node.span)));
    let named = text("terrain").and_then(|(word, span)| {
        let ground = ground_named(word);
        if ground.is_none() {
            reader.warn(span, Complaint::unknown("terrain", word, Ground::ALL.map(Ground::name)));
        }
        ground
    });
    let collides =
        text("collides").filter(|(word, _)| word.eq_ignore_ascii_case("true") || *word == "1");
    named.or(collides.map(|_| Ground::Wall))
}

/// Each layer with this name or path, or in a group with it.
fn layers_named(level: &Level, name: &Located<String>) -> Result<Vec<usize>> {
    let wanted = format!("/{}/", name.value);
    let fits = |&layer: &usize| format!("/{}/", level.layers[layer].path).contains(&wanted);
    let found: Vec<_> = (0..level.layers.len()).filter(fits).collect();
    if found.is_empty() {
        let cause = format!("there is no layer {}: {}", quoted(&name.value), list_layers(level));
        return Err((name.span, cause.into()));
    }
    Ok(found)
}

/// The layers whose names say collision, or else those that say wall.
fn guess_walls(level: &Level) -> Vec<usize> {
    let saying = |says: fn(&str) -> bool, derived: bool| {
        let fits = |&layer: &usize| {
            let Layer { path, derived: is_derived, .. } = &level.layers[layer];
            let words = words(path);
            let denies = words.split(' ').any(|word| matches!(word, "no" | "non" | "not"));
            *is_derived == derived && !denies && words.split(' ').any(says)
        };
        Some((0..level.layers.len()).filter(fits).collect::<Vec<_>>()).filter(|all| !all.is_empty())
    };
    let collision = |word: &str| word.starts_with("collis") || word.starts_with("collid");
    let wall = |word: &str| matches!(word, "wall" | "walls" | "walllayer" | "wallslayer");
    let among = |derived| saying(collision, derived).or_else(|| saying(wall, derived));
    among(false).or_else(|| among(true)).unwrap_or_default()
}

/// `StoneWalls_2` is `stone walls`.
fn words(name: &str) -> String {
    let (mut words, mut in_lower) = (String::new(), false);
    for c in name.chars() {
        if !c.is_alphabetic() || (in_lower && c.is_uppercase()) {
            words.push(' ');
        }
        words.extend(c.to_lowercase().filter(|c| c.is_alphabetic()));
        in_lower = c.is_lowercase();
    }
    words
}

fn list_layers(level: &Level) -> String {
    format!("the layers are {}", listed(level.layers.iter().map(|layer| &*layer.path)))
}

pub(super) fn listed<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let first: Vec<_> = names.by_ref().take(MAX_LISTED).map(quoted).collect();
    let more = if names.next().is_some() { ", …" } else { "" };
    if first.is_empty() { "none".into() } else { first.join(", ") + more }
}
