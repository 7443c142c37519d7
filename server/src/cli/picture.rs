//! Draws a world as the server understands it, for `throng check --png`.

use glam::{UVec2, Vec3};
use throng_protocol::{Area, Cell, EntityKind, Frame, Ground, Surface, Terrain, Vec2, Watch};
use throng_sim::internal::{Island, Outlines};
use throng_sim::{Sim, World};

/// A small map gets several pixels to a cell, up to about this many across.
const SIDE_PIXELS: u32 = 1024;
const MAX_SCALE: u32 = 32;
/// A map with many floors gets less than a pixel to a cell, to keep to about this many across.
const MAX_SIDE_PIXELS: u32 = Terrain::MAX_SIDE;
/// Between two floors.
const GUTTER_PIXELS: u32 = 8;

/// Each is a place in [`PALETTE`], after one for each [`Ground`] that a flat map has.
#[derive(Clone, Copy)]
enum PaletteIndex {
    Prop = Ground::Low as isize + 1,
    Fire,
    Ward,
    Territory,
    Route,
    Enemy,
    Player,
    Link,
    Island,
    Rim,
    Void,
    Gutter,
}

const PALETTE: [u32; 19] = [
    0xece6d8, 0x2b2b33, 0x2f6b3a, 0x8f9a62, 0x6fa8dc, 0xb7d98b, 0x9c9ca6, // grounds
    0x9a6a38, 0xff8c1a, 0x00a8b5, 0x9440c9, 0xe060a8, 0xd62020, 0x1450e0, // inks
    0x00a040, 0x000000, 0x70665a, 0x2b2b33, 0xffffff, // inks for 3D levels
];
/// After those come shades of floor, from the level's lowest to its highest.
const SHADES: u8 = 64;
const SHADE_ENDS: [Vec3; 2] = [Vec3::new(168.0, 152.0, 122.0), Vec3::new(255.0, 250.0, 236.0)];

/// That of one floor.
struct Picture {
    width: usize,
    origin: Vec2,
    pixels_per_metre: f32,
    inks: Vec<u8>,
}

/// What the pictures of all floors share.
struct Painter<'a> {
    world: &'a World,
    frame: &'a Frame,
    islands: &'a [Island],
    size: UVec2,
    /// Those of the lowest and the highest floor, in a 3D level.
    heights: Option<(f32, f32)>,
}

/// A PNG of the world after its first tick, with its floors side by side in rows.
pub(super) fn draw(world: &World, islands: &[Island]) -> Result<Vec<u8>, png::EncodingError> {
    let mut sim = Sim::new(world);
    sim.step();
    let frame = sim.frame(&[Watch::Everything]);
    let (cells, floors) =
        (UVec2::new(frame.terrain.width(), frame.terrain.height()), frame.terrain.floors() as u32);
    let across = (floors - 1).isqrt() + 1;
    let scale = (SIDE_PIXELS / cells.max_element()).clamp(1, MAX_SCALE);
    let size = (cells * scale / (cells.max_element() * scale * across).div_ceil(MAX_SIDE_PIXELS))
        .max(UVec2::ONE);
    let painter =
        Painter { world, frame: &frame, islands, size, heights: heights_of(&frame.terrain) };

    let whole =
        UVec2::new(across, floors.div_ceil(across)) * (size + GUTTER_PIXELS) - GUTTER_PIXELS;
    let mut inks = vec![PaletteIndex::Gutter as u8; whole.element_product() as usize];
    for floor in 0..floors {
        let corner = UVec2::new(floor % across, floor / across) * (size + GUTTER_PIXELS);
        let rows = inks.chunks_mut(whole.x as usize).skip(corner.y as usize);
        for (row, own) in rows.zip(painter.floor(floor as usize).inks.chunks(size.x as usize)) {
            row[corner.x as usize..][..own.len()].copy_from_slice(own);
        }
    }
    encode(whole, &inks)
}

fn heights_of(terrain: &Terrain) -> Option<(f32, f32)> {
    terrain.vertical()?;
    let row = |y| (0..terrain.width() as i32).flat_map(move |x| terrain.surfaces(Cell::new(x, y)));
    let walkable = (0..terrain.height() as i32).flat_map(row).filter(|one| one.tile.is_walkable());
    Some(walkable.fold((f32::MAX, f32::MIN), |(low, high), one| (low.min(one.z), high.max(one.z))))
}

fn encode(size: UVec2, inks: &[u8]) -> Result<Vec<u8>, png::EncodingError> {
    let fixed = PALETTE.iter().flat_map(|rgb| rgb.to_be_bytes().into_iter().skip(1));
    let shade =
        |step: u8| SHADE_ENDS[0].lerp(SHADE_ENDS[1], f32::from(step) / f32::from(SHADES - 1));
    let shades = (0..SHADES).flat_map(|step| shade(step).to_array().map(|part| part as u8));
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, size.x, size.y);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(Vec::from_iter(fixed.chain(shades)));
    let mut writer = encoder.write_header()?;
    writer.write_image_data(inks)?;
    writer.finish()?;
    Ok(bytes)
}

impl Painter<'_> {
    fn floor(&self, floor: usize) -> Picture {
        let (terrain, size) = (&self.frame.terrain, self.size);
        let row = |y: u32| {
            let cell = move |x: u32| {
                Cell::new(
                    (x * terrain.width() / size.x) as i32,
                    (y * terrain.height() / size.y) as i32,
                )
            };
            (0..size.x).map(move |x| self.ink_of(terrain.surface(floor, cell(x))))
        };
        let mut picture = Picture {
            width: size.x as usize,
            origin: terrain.origin(),
            pixels_per_metre: size.x as f32 / terrain.width() as f32 / terrain.cell_size(),
            inks: (0..size.y).flat_map(row).collect(),
        };

        let Outlines { routes, territories, triggers, player_areas, links } =
            Outlines::on_floor(self.world, floor);
        territories
            .into_iter()
            .chain(triggers)
            .for_each(|area| picture.frame(area, PaletteIndex::Territory));
        player_areas.into_iter().for_each(|area| picture.frame(area, PaletteIndex::Player));
        routes.iter().for_each(|route| picture.ring(route, PaletteIndex::Route));
        for ends in links {
            picture.ring(&ends, PaletteIndex::Link);
            picture.disc(ends[1], 0.25, PaletteIndex::Link);
        }
        for island in self.islands.iter().filter(|island| self.is_on(floor, island.at)) {
            for arm in [Vec2::new(0.6, 0.6), Vec2::new(0.6, -0.6)] {
                picture.ring(
                    &[island.at.truncate() - arm, island.at.truncate() + arm],
                    PaletteIndex::Island,
                );
            }
        }
        for entity in self.frame.entities.iter().filter(|entity| self.is_on(floor, entity.at)) {
            let (at, radius) = (entity.at.truncate(), entity.radius);
            let round =
                |step: u8| at + Vec2::from_angle((f32::from(step) * 5.0).to_radians()) * radius;
            match entity.kind {
                EntityKind::Ward => {
                    picture.ring(&Vec::from_iter((0..72).map(round)), PaletteIndex::Ward)
                }
                EntityKind::Enemy => picture.disc(at, radius, PaletteIndex::Enemy),
                EntityKind::Target => picture.disc(at, radius, PaletteIndex::Player),
                _ => {}
            }
        }
        picture
    }

    /// Whether a floor has the ground under a point. One with none under it is on the first.
    fn is_on(&self, floor: usize, at: Vec3) -> bool {
        let terrain = &self.frame.terrain;
        let own = terrain.surface(floor, terrain.cell_at(at.truncate()));
        terrain
            .surface_under(at)
            .map_or(floor == 0, |under| own.is_some_and(|own| own.z == under.z))
    }

    fn ink_of(&self, surface: Option<Surface>) -> u8 {
        let Some(Surface { tile, z, .. }) = surface else { return PaletteIndex::Void as u8 };
        match (tile.ground, self.heights) {
            _ if tile.burning => PaletteIndex::Fire as u8,
            _ if tile.prop_dm > 0 => PaletteIndex::Prop as u8,
            (Ground::Edge, _) => PaletteIndex::Rim as u8,
            (Ground::Floor, Some((low, high))) => {
                let share = ((z - low) / (high - low).max(1.0)).clamp(0.0, 1.0);
                PALETTE.len() as u8 + (share * f32::from(SHADES - 1)) as u8
            }
            (ground, _) => ground as u8,
        }
    }
}

impl Picture {
    fn frame(&mut self, Area { min, max }: Area, ink: PaletteIndex) {
        self.ring(&[min, Vec2::new(max.x, min.y), max, Vec2::new(min.x, max.y)], ink);
    }

    /// A line through the points, and back to the first.
    fn ring(&mut self, points: &[Vec2], ink: PaletteIndex) {
        for (from, to) in points.iter().zip(points.iter().cycle().skip(1)) {
            let steps = (from.distance(*to) * self.pixels_per_metre).ceil().max(1.0);
            for step in 0..=steps as u32 {
                self.disc(from.lerp(*to, step as f32 / steps), 0.06, ink);
            }
        }
    }

    /// At least one pixel.
    fn disc(&mut self, at: Vec2, radius: f32, ink: PaletteIndex) {
        let (at, radius) =
            ((at - self.origin) * self.pixels_per_metre, radius * self.pixels_per_metre);
        let size = Vec2::new(self.width as f32, (self.inks.len() / self.width) as f32);
        let low = (at - radius).max(Vec2::ZERO).as_uvec2();
        let high = ((at + radius).floor() + 1.0).min(size).as_uvec2();
        for (x, y) in (low.y..high.y).flat_map(|y| (low.x..high.x).map(move |x| (x, y))) {
            if (Vec2::new(x as f32, y as f32) + 0.5).distance(at) <= radius.max(0.71) {
                self.inks[y as usize * self.width + x as usize] = ink as u8;
            }
        }
    }
}
