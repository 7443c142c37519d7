//! Keeps the copies of a neighbour's entities where it says that they are.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use throng_protocol::internal::degrees_of;
use throng_protocol::{Entity, EntityId, EntityKind, Tick};

use super::report::{AvatarGhost, EnemyGhost, FactionMap, Report, Scenery, Surroundings};
use crate::base::random::Dice;
use crate::rules::archetype::ArchetypeId;
use crate::rules::faction::FactionSet;
use crate::rules::machine::StateId;
use crate::space::nav::Route;
use crate::space::wander::Wander;
use crate::state::avatar::{Avatar, Driver, Health, InputBuffer, MAX_AVATARS};
use crate::state::enemy::{
    BLOCK, Body, Character, Enemies, Enemy, Life, LodState, Memory, Mind, Origin, Steering,
};
use crate::state::hazard::{CellRect, Fire, Fires, Projectile, Props, Wards};
use crate::state::world::{Borne, Ghost, Stimulus};
use crate::tick::{Sim, SimState};

/// Two zones do not tick in step, so a ghost goes on as it was going for up to this many ticks, and
/// makes up this share of its error in each.
const COASTING_TICKS: u64 = 4;
const CORRECTED_SHARE: f32 = 0.4;
/// A greater error is a teleport, in metres.
const SNAP: f32 = 2.0;
/// One that is no longer told of stays so long, since another neighbour may be about to tell of it.
const LINGER_TICKS: u64 = 4;
/// How long a neighbour may take to hear that a fire was put out.
const DOUSED_S: f32 = 5.0;

impl Sim {
    /// The start of a zone's tick.
    pub(in crate::tick) fn move_ghosts(&mut self) {
        let Some(zone) = &self.state.world.zone else { return };
        let open =
            BTreeSet::from_iter(zone.channels.keys().copied().filter(|&other| self.is_open(other)));
        let neighbours = Vec::from_iter(zone.grid.neighbours(zone.index));
        let SimState { world, enemies, lod, .. } = &mut self.state;
        let Some(zone) = &mut world.zone else { return };
        let (now, tick_s, mut gone) = (world.tick, world.rate.tick_s, Vec::new());
        while zone
            .doused
            .pop_front_if(|(tick, _)| *tick + world.rate.ticks(DOUSED_S).0 < now)
            .is_some()
        {}
        for (&id, ghost) in &mut zone.ghosts {
            let row = enemies.row_index.row(id);
            let avatar = row.is_none().then(|| world.avatars.get_mut(id)).flatten();
            // What stands still next door is kept while its zone is down, so that a locked door stays locked.
            if row.is_none() && avatar.is_none() && ghost.shot.is_none() {
                gone.extend(
                    (now > ghost.kept_until && !neighbours.contains(&ghost.owner)).then_some(id),
                );
                continue;
            }
            let told = zone.channels.get(&ghost.owner).and_then(|channel| channel.heard);
            let is_left_out = told.is_some_and(|(told, _)| told.since(ghost.heard) > LINGER_TICKS);
            let is_spent = ghost.shot.is_some() && told.is_some_and(|(told, _)| told > ghost.heard);
            // A summoner must not replace those whose zone is only down.
            let is_summon = |row: usize| enemies.columns.characters[row].origin.summoner.is_some();
            let is_cut_off = !open.contains(&ghost.owner) && !row.is_some_and(is_summon);
            if now > ghost.kept_until && (is_left_out || is_spent || is_cut_off) {
                gone.push(id);
                continue;
            }
            let coasting = if now.since(ghost.heard) < COASTING_TICKS { tick_s } else { 0.0 };
            let step = ghost.velocity * coasting + ghost.correction * CORRECTED_SHARE;
            ghost.correction *= 1.0 - CORRECTED_SHARE;
            let moved = |at: Vec3| {
                Some(at + step).filter(|to| world.map.contains(to.truncate())).unwrap_or(at)
            };
            if let Some(row) = row {
                let body = &mut enemies.columns.bodies[row];
                body.move_to(moved(body.position()));
                lod.track(body.at, false, &mut enemies.columns.lod_states[row]);
                enemies.columns.stir(row);
            } else if let Some(avatar) = avatar {
                (avatar.was_at, avatar.at) = (avatar.at, moved(avatar.at));
                avatar.track.update(
                    avatar.was_at,
                    avatar.at,
                    avatar.at.z - world.map.ground(avatar.at),
                    world.rate,
                );
            }
        }
        gone.into_iter().for_each(|id| self.erase(id));
    }

    /// Once they are in the grid, ghosts are taken off the lists of those who step.
    pub(in crate::tick) fn leave_out_ghosts(&mut self) {
        let SimState { world, enemies, .. } = &mut self.state;
        let Some(zone) = &world.zone else { return };
        let is_ghost = &mut self.scratch.is_ghost;
        is_ghost.clear();
        is_ghost.resize(enemies.rows(), false);
        zone.ghosts
            .keys()
            .filter_map(|&id| enemies.row_index.row(id))
            .for_each(|row| is_ghost[row] = true);
        for (places, is_ghost) in world.grid.stepping.iter_mut().zip(is_ghost.chunks(BLOCK)) {
            places.retain(|&place| !is_ghost[usize::from(place)]);
        }
    }

    /// Puts them back on those lists, or takes them off again.
    pub(in crate::tick) fn swap_ghosts(&mut self) {
        if self.state.world.zone.is_some() {
            std::mem::swap(&mut self.state.world.grid.stepping, &mut self.scratch.with_ghosts);
        }
    }

    pub(in crate::tick) fn ghost_shots(&self) -> impl Iterator<Item = Entity> {
        let world = &self.state.world;
        world.zone.iter().flat_map(|zone| &zone.ghosts).filter_map(|(&id, ghost)| {
            let (slot, flown_s) =
                (ghost.shot?, world.tick.since(ghost.heard) as f32 * world.rate.tick_s);
            let mut entity =
                Entity::new(id, EntityKind::Projectile, ghost.reported + ghost.velocity * flown_s);
            (entity.state, entity.radius) = (slot, Projectile::RADIUS);
            (entity.facing_deg, entity.speed) =
                (degrees_of(ghost.velocity.truncate()), ghost.velocity.length());
            Some(entity)
        })
    }

    /// Removes what is another zone's, with no event.
    pub(super) fn erase(&mut self, id: EntityId) {
        let SimState { world, enemies, .. } = &mut self.state;
        let Some(zone) = &mut world.zone else { return };
        zone.ghosts.remove(&id);
        world.directory.name(id).into_iter().for_each(|name| zone.note_fading(id, name));
        if let Some(row) = enemies.row_index.row(id) {
            world.roster.strike(id, &enemies.columns.characters[row].origin);
            enemies.remove(row);
            zone.ghost_rows -= 1;
        } else if world.avatars.remove(id).is_none() {
            world.props.remove(id);
            world.wards.remove(&mut world.stale_cells, id);
        }
        world.directory.retire(id);
        world.encounter.statuses.forget(id);
    }

    /// Notes where a neighbour says that its entity is. Gives where to put the ghost now, unless the
    /// entity has come to this zone since.
    fn hear_of(
        &mut self,
        id: EntityId,
        owner: u32,
        reported: Vec3,
        velocity: Vec3,
        shown: Option<Vec3>,
    ) -> Option<Vec3> {
        let world = &mut self.state.world;
        (world.map.contains(reported.truncate()) && (reported + velocity).is_finite())
            .then_some(())?;
        let (heard, ghosts) = (world.tick, &mut world.zone.as_mut()?.ghosts);
        let at = shown.filter(|shown| shown.distance(reported) < SNAP).unwrap_or(reported);
        let ghost = Ghost {
            owner,
            heard,
            kept_until: Tick(0),
            reported,
            velocity,
            correction: reported - at,
            shot: None,
        };
        match ghosts.get_mut(&id) {
            Some(known) => *known = Ghost { kept_until: known.kept_until, ..ghost },
            None if shown.is_some() => return None,
            None => _ = ghosts.insert(id, ghost),
        }
        if !world.encounter.statuses.is_empty() {
            world.encounter.statuses.forget(id);
        }
        Some(at)
    }

    pub(super) fn show_ghosts(&mut self, report: &Report, surroundings: Surroundings) {
        let (rules, from) = (self.rules.clone(), report.from);
        let factions = FactionMap::new(&report.factions, &rules.factions);
        let looks = Vec::from_iter(report.looks.iter().map(|[archetype, path]| {
            let archetype = rules.successor(archetype).ok()?;
            let machine = &rules.brains[archetype.index()].machine;
            let state = machine.find(rules.names.find(path)?.id())?;
            machine.state(state).initial.is_none().then_some((archetype, state))
        }));
        for enemy in &report.enemies {
            let look = looks.get(usize::from(enemy.look)).copied().flatten();
            look.and_then(|look| self.show_enemy(from, enemy, look, &factions));
        }
        report.avatars.iter().for_each(|avatar| _ = self.show_avatar(from, avatar, &factions));
        if let Some(scenery) = surroundings.scenery {
            let (things, fires) =
                (Vec::from_iter(scenery.things()), Vec::from_iter(scenery.fire_keys()));
            self.show_scenery(from, scenery, &factions);
            if !surroundings.is_portrait {
                self.unpin(from, &things);
                self.clear_scenery(from, &fires);
            }
        }
        for (id, slot, at, velocity) in surroundings.shots {
            let own = self.state.world.components.get::<Projectile>(id).map(|shot| shot.at);
            if self.id_of(&id.into()).is_none()
                && self.hear_of(id, from, at, velocity, own).is_some()
            {
                let ghost =
                    self.state.world.zone.as_mut().and_then(|zone| zone.ghosts.get_mut(&id));
                let slot = rules.names.find(&slot).map(|name| name.id()).unwrap_or_default();
                ghost.into_iter().for_each(|ghost| ghost.shot = Some(slot));
            }
        }

        let world = &mut self.state.world;
        for (id, name) in surroundings.names {
            if world.is_ghost(id) {
                world.directory.adopt(id, &name);
            }
        }
        for (id, status, stacks) in surroundings.statuses {
            if world.is_ghost(id) {
                let borne = Borne {
                    status,
                    stacks,
                    until: None,
                    pulsed: world.tick,
                    from: None,
                    shield: 0.0,
                };
                world.encounter.statuses.add(id, borne);
            }
        }
        world.stimuli.extend(surroundings.stimuli.into_iter().filter_map(|mut stimulus| {
            if let Stimulus::Help { faction, .. }
            | Stimulus::Death { faction, .. }
            | Stimulus::Shot(Projectile { faction, .. }) = &mut stimulus
            {
                *faction = factions.get(*faction)?;
            }
            stimulus.is_sound(&rules.factions).then_some(stimulus)
        }));
    }

    fn show_enemy(
        &mut self,
        from: u32,
        told: &EnemyGhost,
        (archetype, state): (ArchetypeId, StateId),
        factions: &FactionMap,
    ) -> Option<()> {
        let (id, faction, enemies) = (told.id, factions.get(told.faction)?, &self.state.enemies);
        let row = enemies.row_index.row(id);
        (row.is_some() || (enemies.count() < Enemies::MAX && self.id_of(&id.into()).is_none()))
            .then_some(())?;
        let shown = row.map(|row| enemies.columns.bodies[row].position());
        let (reported, velocity) = (
            Vec3::from(told.at.map(|cm| cm as f32 / 100.0)),
            Vec2::from(told.velocity.map(f32::from)) / 100.0,
        );
        let bounds = self.map().bounds().grown(-0.01);
        let reported = reported.truncate().clamp(bounds.min, bounds.max).extend(reported.z);
        let at = self.hear_of(id, from, reported, velocity.extend(0.0), shown)?;

        let heading = Vec3::from(told.heading.map(f32::from)) / 127.0;
        let body = Body {
            facing: heading.truncate().normalize_or(Vec2::X),
            climb: heading.z.clamp(-1.0, 1.0),
            speed: f32::from(told.speed) / 100.0,
            velocity,
            intent: told.intent,
            health: told.health,
            life: if told.is_ordered { Life::Ordered } else { Life::Free },
            scales: told.scales.unwrap_or_default(),
            ..Body::new(id, at, archetype, faction)
        };
        let row = row.unwrap_or_else(|| self.add_ghost_row(body, told.summoner));
        let columns = &mut self.state.enemies.columns;
        (columns.bodies[row], columns.minds[row].state, columns.memories[row].target) =
            (body, state, told.target);
        Some(())
    }

    fn add_ghost_row(&mut self, body: Body, summoner: Option<EntityId>) -> usize {
        let profile = self.profile(body.archetype);
        let SimState { world, enemies, order, factions, .. } = &mut self.state;
        // An image holds one origin for each pack, so a ghost's is under an id that no pack has.
        let origin = Origin {
            pack: EntityId::new(body.id.get() | 1 << 62).unwrap_or(body.id),
            route: Vec::new(),
            own_faction: true,
            size: 1,
            team: None,
            summoner,
        };
        world.roster.enrol_summon(body.id, &origin);
        enemies.add(Enemy {
            body,
            lod_state: LodState::NEW,
            memory: Memory::default(),
            mind: Mind::new(StateId::DEAD),
            steering: Steering { crossing: true, ..Steering::new(profile) },
            route: Route::default(),
            character: Character::new(Dice::new(0, 0), body.position(), Arc::new(origin)),
        });
        if self.rules.stats[body.archetype.index()].has_body() {
            factions.add(FactionSet::of(body.faction));
        }
        order.newcomers += 1;
        world.zone.iter_mut().for_each(|zone| zone.ghost_rows += 1);
        enemies.rows() - 1
    }

    fn show_avatar(&mut self, from: u32, told: &AvatarGhost, factions: &FactionMap) -> Option<()> {
        let (id, faction, avatars) =
            (told.id, factions.get(told.faction)?, &self.state.world.avatars);
        let known = avatars.get(id).map(|known| (known.at, known.track));
        (known.is_some() || (avatars.count() < MAX_AVATARS && self.id_of(&id.into()).is_none()))
            .then_some(())?;
        told.rising.is_finite().then_some(())?;
        let at = self.hear_of(id, from, told.at, told.velocity, known.map(|known| known.0))?;
        let driver = match told.controls {
            Some((applied, dash)) => {
                let mut controls = Box::<InputBuffer>::default();
                (controls.applied, controls.dash) = (applied, dash);
                Driver::Player(controls)
            }
            None if told.is_viewer => Driver::Host,
            None => Driver::Wander(Wander::new(0.0, Dice::new(0, 0))),
        };
        self.state.world.avatars.add(Avatar {
            rising: told.rising,
            facing_deg: told.facing_deg,
            speed: told.speed,
            track: known.map(|known| known.1).unwrap_or_default(),
            crouching: told.crouching,
            health: told.health.map(|[now, max]| Health { now, max }),
            scales: told.scales,
            stunned_for: told.stunned_for,
            class: told.class,
            ..Avatar::new(id, at, faction, None, driver)
        });
        Some(())
    }

    /// Lights or moves a fire, as the ghost of another zone's or as this one's own.
    pub(super) fn put_fire_of(&mut self, key: u64, fire: Fire, owner: Option<u32>) {
        let world = &mut self.state.world;
        let Some(zone) = &mut world.zone else { return };
        let fits = world.map.bounds().grown(1e4).contains(fire.area.centre())
            && CellRect::under(&world.map, fire.area).count() <= Fires::MAX_CELLS;
        if fits
            && world.fires.count() < Fires::MAX
            && zone.doused.iter().all(|doused| doused.1 != key)
        {
            match owner {
                Some(owner) => zone.ghost_fires.insert(key, owner),
                None => zone.ghost_fires.remove(&key),
            };
            world.fires.put_as(&world.map, &mut world.stale_cells, key, fire);
        }
    }

    pub(super) fn show_scenery(
        &mut self,
        from: u32,
        Scenery { props, wards, fires, embers }: Scenery,
        factions: &FactionMap,
    ) {
        for (id, mut prop) in props {
            prop.faction = prop.faction.and_then(|faction| factions.get(faction));
            let (known, count) =
                (self.state.world.props.get(id).copied(), self.state.world.props.count());
            let may_stand =
                known.is_some() || (count < Props::MAX && self.id_of(&id.into()).is_none());
            let shown = known.map(|known| known.position());
            if may_stand
                && self.hear_of(id, from, prop.position(), Vec3::ZERO, shown).is_some()
                && known != Some(prop)
            {
                self.state.world.props.put(&self.state.world.map, id, prop);
            }
        }
        for (id, ward) in wards {
            let (known, count) =
                (self.state.world.wards.get(id).copied(), self.state.world.wards.count());
            let may_stand =
                known.is_some() || (count < Wards::MAX && self.id_of(&id.into()).is_none());
            let shown = known.map(|known| known.centre);
            if may_stand
                && self.hear_of(id, from, ward.centre, Vec3::ZERO, shown).is_some()
                && known != Some(ward)
            {
                let world = &mut self.state.world;
                world.wards.put(&world.map, &mut world.stale_cells, id, ward);
            }
        }

        let world = &mut self.state.world;
        let Some(zone) = &mut world.zone else { return };
        let own = BTreeSet::from_iter(
            world
                .fires
                .sources()
                .map(|(key, _)| key)
                .filter(|key| !zone.ghost_fires.contains_key(key)),
        );
        for ember in embers
            .into_iter()
            .filter(|(_, ember)| zone.doused.iter().all(|doused| doused.1 != ember.source))
        {
            world.fires.kindle(
                (&world.map, &mut world.stale_cells),
                &world.props,
                &self.settings.fire,
                ember,
            );
        }
        fires
            .into_iter()
            .filter(|(key, _)| !own.contains(key))
            .for_each(|(key, fire)| self.put_fire_of(key, fire, Some(from)));
    }

    /// Removes what a neighbour's scenery has just left out. `fires` are the keys of those that it has.
    fn clear_scenery(&mut self, from: u32, fires: &[u64]) {
        let world = &mut self.state.world;
        let Some(zone) = &mut world.zone else { return };
        let is_fallen = |(&id, ghost): (&EntityId, &Ghost)| {
            let is_left_out =
                ghost.owner == from && ghost.heard < world.tick && ghost.kept_until < world.tick;
            (is_left_out && (world.props.get(id).is_some() || world.wards.get(id).is_some()))
                .then_some(id)
        };
        let fallen = Vec::from_iter(zone.ghosts.iter().filter_map(is_fallen));
        // One that was handed over may not have got there yet.
        if zone.channels.get(&from).is_none_or(|channel| channel.outbox.is_empty()) {
            self.put_out_fires_of(from, |key| fires.contains(key));
        }
        fallen.into_iter().for_each(|id| self.erase(id));
    }

    /// Removes the ghosts of another zone's fires, except those that are lit or of interest.
    pub(super) fn put_out_fires_of(&mut self, from: u32, is_lit: impl Fn(&u64) -> bool) {
        let world = &mut self.state.world;
        let Some(zone) = &mut world.zone else { return };
        let far = zone.fires_of_interest();
        let is_out =
            |key: &u64, owner: &mut u32| *owner == from && !is_lit(key) && !far.contains(key);
        zone.ghost_fires
            .extract_if(.., is_out)
            .for_each(|(key, _)| world.fires.put_out(&mut world.stale_cells, key));
    }
}
