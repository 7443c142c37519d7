//! Fires start, move, spread and burn out.
//!
//! A fire's source is a rectangle, which burns until it is doused or its time is up. One that
//! spreads also lights embers: single cells of fuel, which light their neighbours and are used up.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;

use glam::Vec2;
use serde::{Deserialize, Serialize};
use throng_protocol::{Area, Cell, Ground, Heights, Tick};

use super::cell_rect::CellRectTree;
use super::{CellRect, PaintBuffer, Props, StaleCells};
use crate::base::random::Dice;
use crate::base::time::{TickRate, Ticks};
use crate::space::map::{Map, Medium};
use crate::space::wander::Wander;

/// In one beat, a source lights about this many of the cells under it at most.
const MAX_LIT_UNDER: f32 = 16_384.0;
/// Fires spread by strips of this many columns, which take turns in the ticks of a beat.
const STRIP: i32 = 64;
/// How many names of fires that are out are kept, so that dousing one late is no error.
const SPENT_NAMES: usize = 4096;
/// Seconds between one spreading and the next.
const BEAT_S: f32 = 0.2;

/// How fuel burns in one world.
#[derive(Clone, Debug)]
pub(crate) struct FireRules {
    /// For each kind of ground: how long it burns, or zero if it does not.
    pub ground_burns_for: [Ticks; Ground::ALL.len()],
    pub prop_burns_for: Ticks,
    /// Roughly, in metres a second.
    pub spread_speed: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Heat {
    pub cost: u16,
    pub damage_per_s: f32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Fire {
    pub name: Option<String>,
    pub area: Area,
    /// The floors that it burns on, if not all.
    #[serde(default)]
    pub z: Option<Heights>,
    pub heat: Heat,
    pub left: Option<Ticks>,
    pub spreads: bool,
    pub wander: Option<Wander>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct BurningCell {
    pub source: u64,
    heat: Heat,
    left: Ticks,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Fires {
    sources: CellRectTree<u64, Fire>,
    next_key: u64,
    keys: BTreeMap<String, u64>,
    /// The names of sources that are out, oldest first. Their embers may still burn.
    spent: VecDeque<String>,
    /// Where floors share a cell, its [home](Map::home_of) stands for it.
    embers: BTreeMap<Cell, BurningCell>,
    /// Cells whose prop has burnt. A prop outlasts a fire, but does not burn twice in one place.
    scorched: BTreeSet<Cell>,
    #[serde(skip)]
    changed: Vec<(u64, Option<CellRect>)>,
}

impl Fires {
    pub const MAX: usize = 8192;
    /// Under one source.
    pub const MAX_CELLS: u64 = 1 << 20;

    pub fn count(&self) -> usize {
        self.sources.len()
    }

    pub fn knows(&self, name: &str) -> bool {
        self.keys.contains_key(name)
    }

    pub fn is_lit(&self, name: &str) -> bool {
        self.keys.get(name).is_some_and(|&key| self.sources.get(key).is_some())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.keys.keys().map(|name| &**name)
    }

    /// Lights a fire, or moves the one of the same name.
    pub fn put(&mut self, map: &Map, stale: &mut StaleCells, fire: Fire) {
        let key = fire.name.as_deref().and_then(|name| self.key_of(name)).unwrap_or_else(|| {
            self.next_key += 1;
            self.next_key
        });
        self.put_as(map, stale, key, fire);
    }

    /// If a fire that is out is lit again, it is another.
    pub fn retire_key(&mut self, key: u64) {
        if let Some(own) = self.keys.values_mut().find(|own| **own == key) {
            self.next_key += 1;
            *own = self.next_key;
        }
    }

    pub fn key_of(&self, name: &str) -> Option<u64> {
        self.keys.get(name).copied()
    }

    /// Goes on counting keys after a number, and gives the last that was used.
    pub fn skip_to(&mut self, key: u64) -> u64 {
        self.next_key = self.next_key.max(key);
        self.next_key
    }

    pub fn sources(&self) -> impl Iterator<Item = (u64, &Fire)> {
        self.sources.iter().map(|(key, _, fire)| (key, fire))
    }

    /// The sources that cover any of some columns, in no order.
    pub fn over(&self, patch: CellRect) -> impl Iterator<Item = (u64, &Fire)> {
        self.sources.over(patch).map(|(key, _, fire)| (key, fire))
    }

    pub fn embers(&self) -> impl Iterator<Item = (Cell, BurningCell)> {
        self.embers.iter().map(|(cell, ember)| (*cell, *ember))
    }

    /// Takes in an ember of another zone's, unless its cell burns or has burnt. It burns out by itself.
    pub fn kindle(
        &mut self,
        (map, stale): (&Map, &mut StaleCells),
        props: &Props,
        rules: &FireRules,
        (cell, ember): (Cell, BurningCell),
    ) {
        if !self.embers.contains_key(&cell) && !self.fuel(map, props, rules, cell).is_zero() {
            self.embers.insert(cell, ember);
            stale.add(column_of(map, cell));
        }
    }

    /// As [`Fires::put`], under a key that is given.
    pub fn put_as(&mut self, map: &Map, stale: &mut StaleCells, key: u64, fire: Fire) {
        if let Some(name) = fire.name.as_ref().filter(|name| self.key_of(name) != Some(key)) {
            self.keys.insert(name.clone(), key);
        }
        let patch = CellRect::under(map, fire.area);
        let unchanged = (self.sources.get(key))
            .is_some_and(|(was, old)| (was, old.z, old.heat) == (patch, fire.z, fire.heat));
        let before = self.sources.put(key, patch, fire);
        if !unchanged {
            before.into_iter().chain([patch]).for_each(|patch| stale.add(patch));
        }
    }

    /// Puts out a source and its embers, which leave their fuel unburnt.
    pub fn douse(&mut self, map: &Map, stale: &mut StaleCells, name: &str) {
        self.keys.get(name).copied().into_iter().for_each(|key| self.douse_key(map, stale, key));
    }

    /// Douses each whose name, or lack of one, passes a test.
    pub fn douse_all(
        &mut self,
        map: &Map,
        stale: &mut StaleCells,
        test: impl Fn(Option<&str>) -> bool,
    ) {
        let doused = self.sources.iter().filter(|(.., fire)| test(fire.name.as_deref()));
        Vec::from_iter(doused.map(|(key, ..)| key))
            .into_iter()
            .for_each(|key| self.douse_key(map, stale, key));
    }

    pub fn douse_key(&mut self, map: &Map, stale: &mut StaleCells, key: u64) {
        self.put_out(stale, key);
        let doused = self.embers.extract_if(.., |_, ember| ember.source == key);
        doused.for_each(|(cell, _)| stale.add(column_of(map, cell)));
    }

    /// The same on another map, without what has spread. Those that are off it go out.
    pub fn moved_to(&self, map: &Map, stale: &mut StaleCells) -> Fires {
        let mut moved = Fires {
            next_key: self.next_key,
            keys: self.keys.clone(),
            spent: self.spent.clone(),
            ..Fires::default()
        };
        for (.., fire) in self.sources.iter() {
            if map.contains(fire.area.centre())
                && CellRect::under(map, fire.area).count() <= Fires::MAX_CELLS
            {
                moved.put(
                    map,
                    stale,
                    Fire { z: fire.z.filter(|_| map.has_height()), ..fire.clone() },
                );
            }
        }
        moved
    }

    /// Forgets what has burnt or is burning in some cells, because they now hold something else.
    pub fn renew(
        &mut self,
        map: &Map,
        stale: &mut StaleCells,
        patch: CellRect,
        z: Option<Heights>,
    ) {
        if self.embers.is_empty() && self.scorched.is_empty() {
            return;
        }
        for cell in patch.cells_at(map, z) {
            self.scorched.remove(&cell);
            if self.embers.remove(&cell).is_some() {
                stale.add(column_of(map, cell));
            }
        }
    }

    /// The harm of the hottest fire in a cell.
    pub fn damage_per_s(&self, map: &Map, cell: Cell) -> f32 {
        let sources = self.sources.over(column_of(map, cell));
        let sources =
            sources.filter_map(|(_, _, fire)| map.is_at(cell, fire.z).then_some(fire.heat));
        let heats = sources.chain(self.embers.get(&cell).map(|ember| ember.heat));
        heats.map(|heat| heat.damage_per_s).fold(0.0, f32::max)
    }

    /// Whether all that burns is on this map.
    pub fn fit(&self, map: &Map) -> bool {
        let whole = CellRect::of_area(map, map.bounds());
        let near = |at: Vec2| (at - map.bounds().min).abs().cmplt(map.size() * 4.0 + 1e4).all();
        self.patches(map).all(|patch| patch.meet(whole) == patch)
            && self.sources.iter().all(|(_, _, fire)| {
                near(fire.area.min)
                    && near(fire.area.max)
                    && fire.wander.iter().all(Wander::is_sound)
            })
    }

    /// The columns in which anything burns.
    pub fn patches(&self, map: &Map) -> impl Iterator<Item = CellRect> {
        let sources =
            self.sources.iter().map(|(_, patch, _)| patch).filter(|patch| patch.count() > 0);
        sources.chain(self.embers.keys().map(|&cell| column_of(map, cell)))
    }

    /// `dice` are this tick's own. It spreads only to the places that it is `allowed`.
    pub fn step(
        &mut self,
        (map, stale): (&mut Map, &mut StaleCells),
        props: &Props,
        rules: &FireRules,
        (rate, tick): (TickRate, Tick),
        allowed: impl Fn(Vec2) -> bool,
        mut dice: Dice,
    ) {
        self.move_sources(map, stale, rate);
        let beat = rate.ticks(BEAT_S);
        let chance = rules.spread_speed * rate.seconds(beat) / map.cell_size() / 2.0;
        let first = (tick.0 % u64::from(beat.0)) as i32 * STRIP;
        for left in (first..map.last_cell().x + 1).step_by(beat.0 as usize * STRIP as usize) {
            let strip = left..left + STRIP;
            for (cell, ember) in self.spread(map, props, rules, &strip, chance, &mut dice) {
                if allowed(map.centre(cell)) {
                    self.embers.insert(cell, ember);
                    stale.add(column_of(map, cell));
                }
            }
            self.burn_out(map, stale, rules, &strip, beat);
        }
    }

    fn move_sources(&mut self, map: &Map, stale: &mut StaleCells, rate: TickRate) {
        let mut changed = std::mem::take(&mut self.changed);
        for (key, patch, fire) in self.sources.iter_mut() {
            if fire.left == Some(Ticks::ZERO) {
                changed.push((key, None));
                continue;
            }
            fire.left.iter_mut().for_each(|left| _ = left.count_down(Ticks(1)));
            let Some(wander) = &mut fire.wander else { continue };
            let centre = map.middle_of(fire.area, fire.z, Medium::Land);
            let next = wander.step(map, centre, map.cell_size() / 4.0, rate.tick_s);
            let shift = (next - centre).truncate();
            fire.z = map.has_height().then_some(Heights::At(next.z));
            fire.area = Area { min: fire.area.min + shift, max: fire.area.max + shift };
            let moved = CellRect::under(map, fire.area);
            changed.extend((moved != patch).then_some((key, Some(moved))));
        }
        for (key, patch) in changed.drain(..) {
            let Some(patch) = patch else {
                self.put_out(stale, key);
                continue;
            };
            let before = self.sources.shift(key, patch);
            before.into_iter().chain([patch]).for_each(|patch| stale.add(patch));
        }
        self.changed = changed;
    }

    /// Its embers burn on.
    pub fn put_out(&mut self, stale: &mut StaleCells, key: u64) {
        let name = self.sources.get(key).and_then(|(_, fire)| fire.name.clone());
        self.sources.remove(key).into_iter().for_each(|patch| stale.add(patch));
        self.spent.extend(name);
        if self.spent.len() > SPENT_NAMES
            && let Some(oldest) = self.spent.pop_front()
            && !self.is_lit(&oldest)
            && !self.spent.contains(&oldest)
        {
            self.keys.remove(&oldest);
        }
    }

    /// The embers that the flames in a strip light.
    fn spread(
        &self,
        map: &Map,
        props: &Props,
        rules: &FireRules,
        strip: &Range<i32>,
        chance: f32,
        dice: &mut Dice,
    ) -> BTreeMap<Cell, BurningCell> {
        // Most neighbours of an ember are embers, and a bit is far quicker to find than a key.
        let (beside, mut rows) = (strip.start - 1..strip.end + 1, Vec::new());
        for (cell, _) in self.embers.range(cells_in(&beside)) {
            rows.resize(rows.len().max(cell.y as usize + 1), 0_u128);
            rows[cell.y as usize] |= 1 << (cell.x - beside.start);
        }
        let is_ember = |cell: Cell| {
            rows.get(cell.y as usize).is_some_and(|row| row >> (cell.x - beside.start) & 1 == 1)
        };
        let mut lit = BTreeMap::new();
        let mut light = |cell: Cell, source, heat, chance| {
            let left =
                if is_ember(cell) { Ticks::ZERO } else { self.fuel(map, props, rules, cell) };
            if !left.is_zero()
                && dice.chance(chance)
                && !self.embers.contains_key(&map.home_of(cell))
            {
                lit.insert(map.home_of(cell), BurningCell { source, heat, left });
            }
        };
        for (key, patch, fire) in self.sources.iter().filter(|(_, _, fire)| fire.spreads) {
            let under = MAX_LIT_UNDER / patch.count() as f32;
            let is_on_its_floor = |cell: &Cell| map.is_at(*cell, fire.z);
            for patch in map.floors().map(|floor| patch.on(floor)) {
                let below = patch.in_columns(strip).cells().filter(is_on_its_floor);
                below.for_each(|cell| light(cell, key, fire.heat, under));
                if patch.in_columns(&beside).count() > 0 {
                    let around = patch.neighbours().filter(|cell| strip.contains(&cell.x));
                    around
                        .filter(is_on_its_floor)
                        .for_each(|cell| light(cell, key, fire.heat, chance));
                }
            }
        }
        for (cell, ember) in self.embers.range(cells_in(strip)) {
            for (dx, dy) in [(1, 0), (0, 1), (-1, 0), (0, -1)] {
                light(cell.offset(dx, dy), ember.source, ember.heat, chance);
            }
        }
        lit
    }

    /// How long what is in a cell would burn.
    fn fuel(&self, map: &Map, props: &Props, rules: &FireRules, cell: Cell) -> Ticks {
        let tile = map.tile(cell);
        let burns = tile.prop_dm > 0
            && !self.scorched.contains(&map.home_of(cell))
            && props.is_flammable(map, cell);
        let inside = map.is_at(cell, None) && map.contains(map.centre(cell));
        let ground =
            if inside { rules.ground_burns_for[tile.ground as usize] } else { Ticks::ZERO };
        if burns { ground.max(rules.prop_burns_for) } else { ground }
    }

    fn burn_out(
        &mut self,
        map: &mut Map,
        stale: &mut StaleCells,
        rules: &FireRules,
        strip: &Range<i32>,
        elapsed: Ticks,
    ) {
        for (cell, _) in
            self.embers.extract_if(cells_in(strip), |_, ember| ember.left.count_down(elapsed))
        {
            let tile = map.tile(cell);
            if tile.prop_dm > 0 {
                self.scorched.insert(cell);
            }
            if !rules.ground_burns_for[tile.ground as usize].is_zero() {
                let twins = Vec::from_iter(map.twins(cell));
                twins.into_iter().for_each(|twin| map.set_ground(twin, Ground::Floor, 0));
            }
            stale.add(column_of(map, cell));
        }
    }

    /// Gives each cell the cost of the dearest fire on it.
    pub fn paint(&self, map: &mut Map, canvas: &mut PaintBuffer) {
        let paint = |map: &Map, canvas: &mut PaintBuffer| {
            let patch = canvas.patch;
            let patches = map.floors().map(|floor| patch.on(floor)).filter(|on| on.count() > 0);
            let embers =
                patches.flat_map(CellRect::columns).flat_map(|cells| self.embers.range(cells));
            for (&home, ember) in embers {
                let is_twin = |cell| map.elevation(cell) == map.elevation(home);
                canvas.paint(map, column_of(map, home), |cell| {
                    is_twin(cell).then_some(ember.heat.cost)
                });
            }
            for (_, covered, fire) in self.sources.over(patch) {
                canvas
                    .paint(map, covered, |cell| map.is_at(cell, fire.z).then_some(fire.heat.cost));
            }
        };
        canvas.for_each_floor(map, paint, |map, cell, cost| {
            if map.fire_cost(cell) != cost {
                map.set_fire(cell, cost);
            }
        });
    }
}

fn column_of(map: &Map, cell: Cell) -> CellRect {
    CellRect::of_cell(map.column_of(cell))
}

/// All the cells of some columns, as a range in the order of cells.
fn cells_in(columns: &Range<i32>) -> Range<Cell> {
    Cell::new(columns.start, i32::MIN)..Cell::new(columns.end, i32::MIN)
}
