//! Fires start, move, spread and burn out.
//!
//! A fire's source is a rectangle, which burns until it is doused or its time is up. One that
//! spreads also lights embers: single cells of fuel, which light their neighbours and are used up.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use glam::Vec2;
use serde::{Deserialize, Serialize};
use throng_protocol::{Area, Cell, Ground, Tick};

use super::patch::Patches;
use super::{Patch, Props};
use crate::map::Map;
use crate::random::Dice;
use crate::time::{Rate, Ticks};
use crate::wander::Wander;

/// Fire spreads no further while this many cells of fuel burn.
const MAX_EMBERS: usize = 1 << 16;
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
    pub heat: Heat,
    pub left: Option<Ticks>,
    pub spreads: bool,
    pub wander: Option<Wander>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Ember {
    source: u64,
    heat: Heat,
    left: Ticks,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Fires {
    sources: Patches<u64, Fire>,
    next_key: u64,
    keys: BTreeMap<String, u64>,
    /// The names of sources that are out, oldest first. Their embers may still burn.
    spent: VecDeque<String>,
    embers: BTreeMap<Cell, Ember>,
    /// Cells whose prop has burnt. A prop outlasts a fire, but does not burn twice in one place.
    scorched: BTreeSet<Cell>,
    #[serde(skip)]
    changed: Vec<(u64, Option<Patch>)>,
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
    pub fn put(&mut self, map: &mut Map, fire: Fire) {
        let key =
            fire.name.as_ref().and_then(|name| self.keys.get(name).copied()).unwrap_or_else(|| {
                self.next_key += 1;
                self.keys.extend(fire.name.clone().map(|name| (name, self.next_key)));
                self.next_key
            });
        let (patch, heat) = (Patch::of_area(map, fire.area), fire.heat);
        let unchanged =
            self.sources.get(key).is_some_and(|(old, fire)| old == patch && fire.heat == heat);
        let before = self.sources.put(key, patch, fire);
        if !unchanged {
            before.into_iter().for_each(|patch| self.paint(map, patch));
            stoke(map, patch, heat);
        }
    }

    /// Puts out a source and its embers, which leave their fuel unburnt.
    pub fn douse(&mut self, map: &mut Map, name: &str) {
        let Some(&key) = self.keys.get(name) else { return };
        self.put_out(map, key);
        let doused: Vec<_> = self.embers.extract_if(.., |_, ember| ember.source == key).collect();
        doused.into_iter().for_each(|(cell, _)| self.paint(map, Patch::of_cell(cell)));
    }

    /// Forgets what has burnt or is burning in some cells, because they now hold something else.
    pub fn renew(&mut self, map: &mut Map, patch: Patch) {
        if self.embers.is_empty() && self.scorched.is_empty() {
            return;
        }
        for cell in patch.cells() {
            self.scorched.remove(&cell);
            if self.embers.remove(&cell).is_some() {
                self.paint(map, Patch::of_cell(cell));
            }
        }
    }

    /// The harm of the hottest fire in a cell.
    pub fn damage_per_s(&self, cell: Cell) -> f32 {
        let sources = self.sources.over(Patch::of_cell(cell)).map(|(_, _, fire)| fire.heat);
        let heats = sources.chain(self.embers.get(&cell).map(|ember| ember.heat));
        heats.map(|heat| heat.damage_per_s).fold(0.0, f32::max)
    }

    /// Whether all that burns is on this map.
    pub fn fit(&self, map: &Map) -> bool {
        let whole = Patch::of_area(map, map.bounds());
        let near = |at: Vec2| (at - map.bounds().min).abs().cmplt(map.size() * 4.0 + 1e4).all();
        self.patches().all(|patch| patch.meet(whole) == patch)
            && self.sources.iter().all(|(_, _, fire)| {
                near(fire.area.min)
                    && near(fire.area.max)
                    && fire.wander.iter().all(Wander::is_sound)
            })
    }

    /// All that burns.
    pub fn patches(&self) -> impl Iterator<Item = Patch> {
        let sources =
            self.sources.iter().map(|(_, patch, _)| patch).filter(|patch| patch.count() > 0);
        sources.chain(self.embers.keys().copied().map(Patch::of_cell))
    }

    pub fn step(
        &mut self,
        map: &mut Map,
        props: &Props,
        rules: &FireRules,
        rate: Rate,
        tick: Tick,
        seed: u64,
    ) {
        self.move_sources(map, rate);
        let beat = rate.ticks(BEAT_S);
        if tick.0.is_multiple_of(beat.0.into()) {
            let chance = rules.spread_speed * rate.seconds(beat) / map.cell_size() / 2.0;
            self.spread(map, props, rules, chance, Dice::new(seed, !tick.0));
            self.burn_out(map, rules, beat);
        }
    }

    fn move_sources(&mut self, map: &mut Map, rate: Rate) {
        let mut changed = std::mem::take(&mut self.changed);
        for (key, patch, fire) in self.sources.iter_mut() {
            if fire.left == Some(Ticks::ZERO) {
                changed.push((key, None));
                continue;
            }
            fire.left.iter_mut().for_each(|left| _ = left.count_down(Ticks(1)));
            let Some(wander) = &mut fire.wander else { continue };
            let centre = fire.area.centre();
            let shift: Vec2 = wander.step(map, centre, map.cell_size() / 4.0, rate.tick_s) - centre;
            fire.area = Area { min: fire.area.min + shift, max: fire.area.max + shift };
            let moved = Patch::of_area(map, fire.area);
            changed.extend((moved != patch).then_some((key, Some(moved))));
        }
        for (key, patch) in changed.drain(..) {
            let Some(patch) = patch else {
                self.put_out(map, key);
                continue;
            };
            let before = self.sources.shift(key, patch);
            before.into_iter().chain([patch]).for_each(|patch| self.paint(map, patch));
        }
        self.changed = changed;
    }

    fn put_out(&mut self, map: &mut Map, key: u64) {
        let name = self.sources.get(key).and_then(|(_, fire)| fire.name.clone());
        self.sources.remove(key).into_iter().for_each(|patch| self.paint(map, patch));
        self.spent.extend(name);
        if self.spent.len() > SPENT_NAMES
            && let Some(oldest) = self.spent.pop_front()
            && !self.is_lit(&oldest)
            && !self.spent.contains(&oldest)
        {
            self.keys.remove(&oldest);
        }
    }

    fn spread(
        &mut self,
        map: &mut Map,
        props: &Props,
        rules: &FireRules,
        chance: f32,
        mut dice: Dice,
    ) {
        let sources = self.sources.iter().filter(|(_, _, fire)| fire.spreads);
        let flames = sources.map(|(key, patch, fire)| (patch, key, fire.heat)).chain(
            self.embers
                .iter()
                .map(|(cell, ember)| (Patch::of_cell(*cell), ember.source, ember.heat)),
        );
        let mut lit = BTreeMap::new();
        for (flame, source, heat) in flames {
            for cell in flame.cells().chain(flame.neighbours()) {
                let left = self.fuel(map, props, rules, cell);
                let room = self.embers.len() + lit.len() < MAX_EMBERS;
                if !left.is_zero()
                    && room
                    && !self.embers.contains_key(&cell)
                    && (flame.holds(cell) || dice.chance(chance))
                {
                    lit.insert(cell, Ember { source, heat, left });
                }
            }
        }
        for (cell, ember) in lit {
            self.embers.insert(cell, ember);
            self.paint(map, Patch::of_cell(cell));
        }
    }

    /// How long what is in a cell would burn.
    fn fuel(&self, map: &Map, props: &Props, rules: &FireRules, cell: Cell) -> Ticks {
        let tile = map.tile(cell);
        let burns = tile.prop_dm > 0 && !self.scorched.contains(&cell) && props.is_flammable(cell);
        let inside = map.contains(map.centre(cell));
        let ground =
            if inside { rules.ground_burns_for[tile.ground as usize] } else { Ticks::ZERO };
        if burns { ground.max(rules.prop_burns_for) } else { ground }
    }

    fn burn_out(&mut self, map: &mut Map, rules: &FireRules, elapsed: Ticks) {
        let spent: Vec<_> =
            self.embers.extract_if(.., |_, ember| ember.left.count_down(elapsed)).collect();
        for (cell, _) in spent {
            let tile = map.tile(cell);
            if tile.prop_dm > 0 {
                self.scorched.insert(cell);
            }
            if !rules.ground_burns_for[tile.ground as usize].is_zero() {
                map.set_ground(cell, Ground::Floor, 0);
            }
            self.paint(map, Patch::of_cell(cell));
        }
    }

    /// Gives each cell the cost of the dearest fire on it.
    fn paint(&self, map: &mut Map, patch: Patch) {
        for cell in patch.cells() {
            map.set_fire(cell, self.embers.get(&cell).map_or(0, |ember| ember.heat.cost));
        }
        for (_, covered, fire) in self.sources.over(patch) {
            stoke(map, covered, fire.heat);
        }
    }
}

/// Raises each cell to the cost of one more fire on it.
fn stoke(map: &mut Map, patch: Patch, heat: Heat) {
    patch.cells().for_each(|cell| map.set_fire(cell, map.fire_cost(cell).max(heat.cost)));
}
