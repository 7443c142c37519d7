//! The end of a zone's tick: whatever has left its rectangle goes in a parcel, and stays as a ghost.

use glam::{Vec2, Vec3};
use throng_protocol::{EntityId, NameId, Tick, ZoneGrid};

use super::parcel::{Contents, Form, Migrant, Parcel};
use crate::space::nav::Route;
use crate::state::avatar::Driver;
use crate::state::enemy::{ActionPhase, Life, Steering};
use crate::state::hazard::{Fire, Projectile, Ward};
use crate::state::world::{Channel, Crossing, Departure, Ghost, ZoneAct};
use crate::tick::avatars::free_place;
use crate::tick::{Sim, SimState};

/// A border is shut once its neighbour has been silent for this long.
const SILENCE_S: f32 = 1.0;
/// One that is further past a shut border did not walk there, and is left where it is.
const MAX_OVERSHOOT: f32 = 2.0;
/// How long the ghost of one that was handed over waits for its new owner to tell of it. A player's
/// must last until its client has followed.
const ENEMY_KEPT_S: f32 = 0.5;
const AVATAR_KEPT_S: f32 = 3.0;
/// For this long, a command about one that has left is passed on.
const FORWARDING_S: f32 = 60.0;

impl Sim {
    pub(super) fn is_open(&self, neighbour: u32) -> bool {
        let world = &self.state.world;
        let channel = world.zone.as_ref().and_then(|zone| zone.channels.get(&neighbour));
        let silence = world.rate.ticks(SILENCE_S).0.max(4);
        channel
            .and_then(|channel| channel.heard)
            .is_some_and(|(heard, _)| world.tick <= heard + silence)
    }

    /// Only a neighbour is heard from all the time. A parcel for any other zone just waits.
    fn admits(&self, other: u32) -> bool {
        self.state.world.zone.as_ref().is_some_and(|zone| {
            zone.channels.get(&other).is_none_or(Channel::has_room)
                && (self.is_open(other)
                    || !zone.grid.neighbours(zone.index).any(|near| near == other))
        })
    }

    pub(super) fn post(
        &mut self,
        to: u32,
        contents: Contents,
        names: impl IntoIterator<Item = NameId>,
    ) {
        let world = &mut self.state.world;
        let channel = world.zone.as_mut().map(|zone| zone.channels.entry(to).or_default());
        if let Some(channel) = channel.filter(|channel| channel.has_room()) {
            channel.outbox.push_back(Parcel::seal(contents, names, &self.rules, world.tick));
        }
    }

    pub(in crate::tick) fn hand_over(&mut self) {
        let world = &mut self.state.world;
        let Some(zone) = &mut world.zone else { return };
        let _span = tracing::info_span!("hand_over").entered();
        let oldest = world.tick.0.saturating_sub(world.rate.ticks(FORWARDING_S).0.into());
        zone.departures.forget_before(Tick(oldest));
        let (grid, kept) = (zone.grid, zone.grid.area(zone.index).grown(ZoneGrid::MARGIN));
        self.post_acts();
        let near = self.state.world.zone.as_ref().map(|zone| self.rows_near_border(zone));
        self.scratch.near_border = near.unwrap_or_default();

        for (id, at) in self.strays(|at| !kept.contains(at)) {
            let (to, back) = (grid.zone_at(at), at.clamp(kept.min, kept.max) - at);
            if self.admits(to) {
                self.send_off(id, to);
            } else if back.length() < MAX_OVERSHOOT {
                self.turn_back(id, back);
            }
        }
        let (world, bodies) = (&self.state.world, &self.state.enemies.columns.bodies);
        self.scratch
            .near_border
            .retain(|&row| kept.contains(bodies[row].at) || !world.is_ghost(bodies[row].id));
        self.find_summoners();
        self.avoid_the_unforeseen();
        self.take_interests();
        self.publish_obstacles();
        let world = &self.state.world;
        let is_own =
            |key: &u64| world.zone.as_ref().is_some_and(|zone| !zone.ghost_fires.contains_key(key));
        let fires = world
            .fires
            .sources()
            .filter(|(key, fire)| !kept.contains(fire.area.centre()) && is_own(key));
        for (key, fire) in Vec::from_iter(fires.map(|(key, fire)| (key, fire.clone()))) {
            let to = grid.zone_at(fire.area.centre());
            if self.admits(to) {
                self.put_fire_of(key, Fire { wander: None, left: None, ..fire.clone() }, Some(to));
                self.post(to, Contents::Fire(key, fire), []);
            }
        }
    }

    /// Each summoner's zone is told of its summons, however far away they are.
    fn find_summoners(&mut self) {
        let world = &mut self.state.world;
        let Some(zone) = &mut world.zone else { return };
        let own = world.roster.all_summons().filter(|(_, id)| !zone.ghosts.contains_key(id));
        let find = |(summoner, _)| {
            let is_here = self.state.enemies.row_index.row(summoner).is_some()
                || world.avatars.get(summoner).is_some();
            let known = zone
                .summoners
                .get(&summoner)
                .copied()
                .filter(|&there| !is_here && there != zone.index);
            Some((summoner, zone.address_of(summoner).or(known)?))
        };
        zone.summoners = own.filter_map(find).collect();
        for &there in zone.summoners.values() {
            zone.channels.entry(there).or_default().last_parcel = Some(world.tick);
        }
    }

    pub(super) fn post_acts(&mut self) {
        let acts = self.state.world.zone.as_mut().map(|zone| std::mem::take(&mut zone.acts));
        for (id, act) in acts.unwrap_or_default() {
            let Some(zone) = &self.state.world.zone else { return };
            let territory = if let ZoneAct::Lost(name) = act { Some(name) } else { None };
            let home = self.rules.territories.iter().find(|one| Some(one.name) == territory);
            let to = match territory {
                Some(_) => home.map(|home| zone.grid.zone_at(home.area.value.centre())),
                // It may have come here meanwhile.
                None => zone.address_of(id).or(Some(zone.index)),
            };
            match to {
                Some(to) if to == zone.index => self.enact_for_zone(id, act),
                Some(to) => self.post(to, Contents::Act(id, act), territory),
                None => {}
            }
        }
    }

    /// Its own entities that are free to leave, and whose places pass a test.
    fn strays(&self, is_out: impl Fn(Vec2) -> bool) -> Vec<(EntityId, Vec2)> {
        let SimState { world, enemies, .. } = &self.state;
        let near = self.scratch.near_border.iter().map(|&row| &enemies.columns.bodies[row]);
        let free = near.filter(|body| {
            is_out(body.at)
                && body.is_alive()
                && world.components.get::<Crossing>(body.id).is_none()
        });
        let shots = world.components.all::<Projectile>().into_iter();
        let others = (world.avatars.iter().map(|avatar| (avatar.id, avatar.at.truncate())))
            .chain(shots.map(|(id, shot)| (id, shot.at.truncate())))
            .chain(world.props.iter().map(|(id, prop)| (id, prop.at)))
            .chain(world.wards.iter().map(|(id, ward)| (id, ward.centre.truncate())));
        let all = free.map(|body| (body.id, body.at)).chain(others.filter(|(_, at)| is_out(*at)));
        all.filter(|(id, _)| !world.is_ghost(*id)).collect()
    }

    /// A host's target goes where it is put.
    fn turn_back(&mut self, id: EntityId, by: Vec2) {
        let SimState { world, enemies, .. } = &mut self.state;
        if let Some(row) = enemies.row_index.row(id) {
            let body = &mut enemies.columns.bodies[row];
            let hull = self.rules.stats[body.archetype.index()].hull();
            body.move_to(world.map.at_height(
                hull,
                world.map.travel(hull, body.position(), by),
                body.z,
            ));
            (body.speed, body.velocity) = (0.0, Vec2::ZERO);
            enemies.columns.stir(row);
        } else if let Some(avatar) =
            world.avatars.get_mut(id).filter(|one| !matches!(one.driver, Driver::Host))
        {
            avatar.at =
                free_place(&world.map, avatar.at + by.extend(0.0), world.player.gait.radius);
        }
    }

    fn send_off(&mut self, id: EntityId, to: u32) {
        let (enemies, placing) = (&self.state.enemies, self.placing_of(id));
        let summoner = enemies
            .row_index
            .row(id)
            .and_then(|row| enemies.columns.characters[row].origin.summoner);
        let Some((form, names, ghost)) = self.leave_ghost(id, to) else { return };
        let world = &mut self.state.world;
        let Some(zone) = &mut world.zone else { return };
        let (name, seat) = (world.directory.name(id).cloned(), zone.seats.remove(&id));
        if ghost.shot.is_none() {
            let departure =
                Departure { zone: to, tick: world.tick, name: name.clone(), seat: seat.clone() };
            zone.departures.note(id, departure);
        }
        let zone_of =
            |who| zone.address_of(who).or(zone.summoners.get(&who).copied()).unwrap_or(zone.index);
        let summoned_from = summoner.map(zone_of);
        zone.ghosts.insert(id, ghost);
        world.components.clear(id);
        let (statuses, marks) =
            (world.encounter.statuses.of(id).to_vec(), world.register.marks.remove(&id));
        self.post(
            to,
            Contents::Entity(Box::new(Migrant {
                id,
                name,
                statuses,
                marks,
                seat,
                summoned_from,
                placing,
                form,
            })),
            names,
        );
    }

    /// Packs an entity, and makes what is left of it inert. Also gives the names that it holds.
    fn leave_ghost(&mut self, id: EntityId, owner: u32) -> Option<(Form, Vec<NameId>, Ghost)> {
        let (now, rate) = (self.tick() + 1, self.state.world.rate);
        let ghost = |reported, velocity, seconds| {
            let kept_until = now + rate.ticks(seconds).0;
            Ghost {
                owner,
                heard: now,
                kept_until,
                reported,
                velocity,
                correction: Vec3::ZERO,
                shot: None,
            }
        };
        if let Some(row) = self.state.enemies.row_index.row(id) {
            let (packed, names) = self.pack_enemy(row);
            let SimState { world, enemies, .. } = &mut self.state;
            let columns = &mut enemies.columns;
            world.roster.strike(id, &columns.characters[row].origin);
            world.roster.enrol_summon(id, &columns.characters[row].origin);
            world.zone.as_mut()?.ghost_rows += 1;
            let steering =
                Steering { crossing: true, ..Steering::new(columns.steerings[row].profile) };
            (columns.steerings[row], columns.routes[row]) = (steering, Route::default());
            (columns.minds[row].run, columns.characters[row].extras) =
                (ActionPhase::Unborn(None), None);
            let body = &columns.bodies[row];
            debug_assert!(body.life != Life::Gone);
            let ghost = ghost(body.position(), body.velocity.extend(0.0), ENEMY_KEPT_S);
            return Some((Form::Enemy(Box::new(packed)), names, ghost));
        }
        let world = &mut self.state.world;
        if let Some(avatar) = world.avatars.get(id) {
            let ghost = ghost(avatar.at, avatar.track.velocity, AVATAR_KEPT_S);
            Some((Form::Avatar(avatar.clone()), Vec::new(), ghost))
        } else if let Some(shot) = world.components.get::<Projectile>(id) {
            let ghost =
                Ghost { shot: Some(shot.slot), ..ghost(shot.at, shot.direction * shot.speed, 0.1) };
            Some((Form::Shot(shot), vec![shot.slot], ghost))
        } else if let Some(&ward) = world.wards.get(id) {
            world.wards.put(&world.map, &mut world.stale_cells, id, Ward { left: None, ..ward });
            Some((Form::Ward(ward), Vec::new(), ghost(ward.centre, Vec3::ZERO, ENEMY_KEPT_S)))
        } else {
            let prop = *world.props.get(id)?;
            Some((Form::Prop(prop), Vec::new(), ghost(prop.position(), Vec3::ZERO, ENEMY_KEPT_S)))
        }
    }
}
