//! Brings things into the world, and takes them out.

use std::sync::Arc;

use glam::Vec2;
use throng_protocol::command::{Count, PutFire, Spawn};
use throng_protocol::internal::direction_of;
use throng_protocol::{Area, EntityId, EventKind, Position, Tick};

use super::{Sim, State, deeds};
use crate::actor::Actor;
use crate::config::{Roamers, Setup};
use crate::crowd::Grid;
use crate::decide::{Brain, leave_all};
use crate::enemy::{ArchetypeId, Body, Enemies, Origin};
use crate::faction::{Faction, FactionSet};
use crate::hazard::{Fire, Heat};
use crate::map::Medium;
use crate::nav::ProfileId;
use crate::pilot::Driver;
use crate::population::{Litter, Scatter};
use crate::random::Dice;
use crate::rules::Rules;
use crate::stage::Scene;
use crate::wander::Wander;

/// Of a fire that does not say.
const FIRE_COST: f32 = 10.0;
const FIRE_DAMAGE_PER_S: f32 = 10.0;
/// Territories spawn at most this many in a tick, after the first.
const MAX_RESTOCKED: usize = 4096;

impl Sim {
    /// Gives the enemies that spawn in these ticks these ids. A journal needs that under other rules,
    /// which fire other shots and so count ids otherwise. An empty list must end it before a checkpoint.
    #[doc(hidden)]
    pub fn reserve_ids(&mut self, spawns: Vec<(EntityId, Tick)>) {
        self.state.stage.directory.reserve(spawns);
    }

    pub(super) fn set_up(&mut self, setup: &Setup) {
        match setup {
            Setup::Command(command) => _ = self.obey(command, &mut std::iter::empty()),
            Setup::Fires { like, size, roamers } => {
                for (at, wander) in self.scatter(roamers, 0.0) {
                    let (name, area) =
                        (roamers.named.then(|| like.name.clone()), Area::around(at, size / 2.0));
                    let fire = Fire {
                        name,
                        area,
                        wander: (roamers.speed > 0.0).then_some(wander),
                        ..self.fire(like)
                    };
                    self.light(fire);
                }
            }
            Setup::Targets { like, roamers } => {
                for (at, wander) in self.scatter(roamers, self.settings.player.gait.radius) {
                    let id = self.add_pilot(
                        roamers.named.then_some(&like.name),
                        at.extend(0.0),
                        Driver::Wander(wander),
                    );
                    self.dress_target(id, like);
                }
            }
        }
    }

    fn scatter(&mut self, roamers: &Roamers, radius: f32) -> Vec<(Vec2, Wander)> {
        self.settle_map();
        let State { stage, dice, .. } = &mut self.state;
        let mut scatter = Scatter::new(&stage.map, roamers.area, Medium::Land, radius);
        let one = |_| {
            (
                scatter.draw(&stage.map, dice).unwrap_or(scatter.middle()),
                Wander::new(roamers.speed, Dice::new(dice.bits(), 0)),
            )
        };
        (0..roamers.count).map(one).collect()
    }

    pub(super) fn fire(&self, command: &PutFire) -> Fire {
        let cost = (command.cost.unwrap_or(FIRE_COST) + 0.5) as u16;
        Fire {
            name: Some(command.name.clone()),
            area: command.area,
            heat: Heat { cost, damage_per_s: command.damage_per_s.unwrap_or(FIRE_DAMAGE_PER_S) },
            left: command.r#for.map(|seconds| self.settings.rate.ticks(seconds.0)),
            spreads: command.spreads.unwrap_or(false),
            wander: None,
        }
    }

    pub(super) fn light(&mut self, fire: Fire) {
        let stage = &mut self.state.stage;
        stage.fires.put(&stage.map, &mut stage.stale_cells, fire);
    }

    pub(super) fn spawn(&mut self, spawn: &Spawn) -> Option<Vec<EntityId>> {
        let archetype = self.rules.archetype(&spawn.archetype).ok()?;
        let faction = spawn.faction.as_ref().and_then(|name| self.rules.factions.find(name).ok());
        let mut litter = self.litter(archetype, faction, spawn.route.clone().unwrap_or_default());
        litter.facing = spawn.facing_deg.or(spawn.at.map(|_| 0.0)).map(direction_of);

        let (traits, Count(count)) =
            (&self.rules.traits[archetype.index()], spawn.count.unwrap_or(Count(1)));
        let map = &self.state.stage.map;
        let mut scatter = Scatter::new(map, spawn.area, traits.medium, traits.radius);
        // Found once for them all, since the search may cover the map.
        let point = spawn.at.map(|at| Position {
            xy: map.nearest_free(traits.medium, at.xy, traits.radius).unwrap_or(at.xy),
            ..at
        });
        self.state.enemies.reserve(count);
        let one = |_| {
            let place = point.unwrap_or_else(|| {
                scatter
                    .draw(&self.state.stage.map, &mut self.state.dice)
                    .unwrap_or(scatter.middle())
                    .into()
            });
            self.add_enemy(&litter, spawn.name.as_deref(), place)
        };
        Some((0..count).map(one).collect())
    }

    fn litter(
        &mut self,
        archetype: ArchetypeId,
        faction: Option<Faction>,
        route: Vec<Position>,
    ) -> Litter {
        let origin = Origin {
            pack: self.state.stage.directory.upcoming_enemy(self.state.stage.tick),
            route,
            own_faction: faction.is_some(),
        };
        let faction = faction.unwrap_or(self.rules.traits[archetype.index()].faction);
        self.state.factions.add(FactionSet::of(faction));
        Litter {
            archetype,
            faction,
            profile: self.profile(archetype),
            origin: Arc::new(origin),
            facing: None,
        }
    }

    /// Navigation is built for an archetype only once one has spawned.
    pub(super) fn profile(&mut self, archetype: ArchetypeId) -> ProfileId {
        self.settle_map();
        let State { stage, profiles, .. } = &mut self.state;
        let traits = &self.rules.traits[archetype.index()];
        *profiles[archetype.index()]
            .get_or_insert_with(|| stage.nav.profile(&stage.map, traits.profile()))
    }

    fn add_enemy(&mut self, litter: &Litter, name: Option<&str>, place: Position) -> EntityId {
        let State { stage, enemies, order, .. } = &mut self.state;
        let id = stage.directory.issue_to_enemy(name, stage.tick);
        enemies.add(litter.raise(
            &self.rules,
            &stage.map,
            id,
            place,
            Dice::new(self.settings.seed, id.get()),
        ));
        order.newcomers += 1;
        id
    }

    /// Fills the places in each territory whose delay is over.
    pub(super) fn restock(&mut self) {
        let (rules, now) = (self.rules.clone(), self.tick());
        let mut allowance = if now.0 == 0 { usize::MAX } else { MAX_RESTOCKED };
        for territory in &rules.territories {
            while let Some(corpse) = self.state.territories.next_mourned(territory, now) {
                self.despawn(corpse);
            }
            let room = Enemies::MAX.saturating_sub(self.enemy_count()).min(allowance);
            let vacancies = (self.state.territories.vacancies(territory) as usize).min(room);
            let mut scatters = std::collections::BTreeMap::new();
            for _ in 0..vacancies {
                let Some((entry, archetype)) = territory.draw(&mut self.state.dice) else { break };
                self.settle_map();
                let (map, traits) = (&self.state.stage.map, &rules.traits[archetype.index()]);
                let scatter =
                    || Scatter::new(map, Some(territory.area.value), traits.medium, traits.radius);
                let place =
                    scatters.entry(entry).or_insert_with(scatter).draw(map, &mut self.state.dice);
                // Play may have left the map with no room for it, as when a pond is drained.
                let Some(place) = place else { continue };
                let litter = self.litter(archetype, None, Vec::new());
                let id = self.add_enemy(&litter, None, place.into());
                allowance -= 1;
                self.state.territories.admit(territory, id);
            }
        }
    }

    /// Removes whatever has this id, if anything still does.
    pub(super) fn despawn(&mut self, id: EntityId) {
        let stage = &mut self.state.stage;
        let at = if let Some(row) = self.state.enemies.roster.row(id) {
            self.act_as(row, leave_all);
            self.state.territories.lose(id, self.tick());
            self.state.enemies.remove(row);
            self.state.enemies.column::<Body>()[row].at
        } else if let Some(at) = stage.pilots.remove(id) {
            at.truncate()
        } else if let Some(&prop) = stage.props.get(id) {
            stage
                .props
                .remove(id)
                .into_iter()
                .for_each(|left| stage.fires.renew(&mut stage.stale_cells, left));
            prop.at
        } else if let Some(&ward) = stage.wards.get(id) {
            stage.wards.remove(&mut stage.stale_cells, id);
            ward.centre.truncate()
        } else {
            return;
        };
        self.state.events.push(self.state.stage.event(id, at, EventKind::Despawn));
        self.state.stage.directory.retire(id);
    }

    /// Runs code as one enemy, outside the parallel phases. Its effects apply at once. It finds no
    /// neighbours, since the grid is left over from the last tick, and is in no snapshot.
    pub(super) fn act_as(
        &mut self,
        row: usize,
        act: impl for<'a> FnOnce(&mut Actor<'a>, &'a Brain),
    ) {
        let (Rules { brains, traits, factions, .. }, State { stage, enemies, .. }) =
            (&*self.rules, &mut self.state);
        let (mut deeds, Some(mut enemy)) = (Vec::new(), enemies.copies(row..row + 1).next()) else {
            return;
        };
        let (bodies, brain) = (enemies.column::<Body>(), &brains[enemy.body.archetype.index()]);
        let vacant = self.scratch.vacant.get_or_insert_with(|| Grid::new(stage.tiling));
        std::mem::swap(&mut stage.grid, vacant);
        let scene = Scene { stage, bodies: &bodies, roster: &enemies.roster, traits, factions };
        act(&mut scene.actor(row, &mut enemy, &mut deeds), brain);
        std::mem::swap(&mut stage.grid, vacant);
        drop(bodies);
        enemies.replace(row, enemy);

        let mut territories = std::mem::take(&mut self.state.territories);
        let mut battle = self.state.battle(&self.rules, &self.settings);
        deeds.iter().for_each(|deed| deeds::enact(&mut battle, &mut territories, deed));
        drop(battle);
        self.state.territories = territories;
    }
}
