//! Adds players and targets, and moves them.

use glam::Vec3;
use throng_protocol::command::{Join, PutTarget};
use throng_protocol::internal::{degrees_of, direction_of};
use throng_protocol::{EntityId, EventKind, Input};

use super::{Sim, State};
use crate::combat::Attack;
use crate::map::{Map, Medium};
use crate::pilot::{Controls, Driver, Health, MAX_SPEED, Pilot, PlayerRules};
use crate::population::Scatter;
use crate::random::Dice;
use crate::time::Ticks;

impl Sim {
    pub(super) fn add_pilot(&mut self, name: Option<&str>, at: Vec3, driver: Driver) -> EntityId {
        let stage = &mut self.state.stage;
        let id = stage.directory.issue(name);
        let health = matches!(driver, Driver::Player(_)).then_some(stage.player.health);
        stage.pilots.add(Pilot::new(id, at, stage.player.faction, health, driver));
        id
    }

    pub(super) fn join(&mut self, join: &Join) -> EntityId {
        let State { stage, dice, .. } = &mut self.state;
        stage.props.paint(&mut stage.map);
        let at = join.at.map_or_else(
            || spawn_place(&stage.map, &stage.player, dice),
            |at| at.or_at_height(0.0),
        );
        let at = free_place(&stage.map, at, stage.player.gait.radius);
        self.add_pilot(join.name.as_deref(), at, Driver::Player(Box::default()))
    }

    /// The host takes over a target that was wandering.
    pub(super) fn put_target(&mut self, target: &PutTarget) -> EntityId {
        let at = target.at.or_at_height(0.0);
        let known = self.state.stage.directory.id(&target.name);
        let id = known.unwrap_or_else(|| self.add_pilot(Some(&target.name), at, Driver::Host));
        if let Some(pilot) = self.state.stage.pilots.get_mut(id) {
            (pilot.at, pilot.driver) = (at, Driver::Host);
        }
        self.dress_target(id, target);
        id
    }

    /// Applies the fields that a `put_target` may leave out. Those that it does stay as they were.
    pub(super) fn dress_target(&mut self, id: EntityId, target: &PutTarget) {
        let Some(pilot) = self.state.stage.pilots.get_mut(id) else { return };
        pilot.facing_deg = target.facing_deg.map_or(pilot.facing_deg, normal_degrees);
        pilot.crouching = target.crouch.unwrap_or(pilot.crouching);
        let faction = target.faction.as_ref().and_then(|name| self.rules.factions.find(name).ok());
        pilot.faction = faction.unwrap_or(pilot.faction);
        let Some(now) = target.health else { return };
        let was_alive = pilot.is_alive();
        pilot.health =
            Some(Health { now, max: pilot.health.map_or(now, |health| health.max.max(now)) });
        if was_alive != pilot.is_alive() {
            let kind = if was_alive {
                std::mem::take(&mut pilot.ledger).death()
            } else {
                EventKind::Respawn
            };
            self.state.events.push(self.state.stage.event(id, target.at.xy, kind));
        }
    }

    pub(super) fn move_pilots(&mut self) {
        let State { stage, dice, events, walled_in, .. } = &mut self.state;
        let mut pilots = std::mem::take(&mut stage.pilots);
        let (map, rules) = (&stage.map, &stage.player);
        for pilot in pilots.sweep() {
            let (alive, own) = (pilot.is_alive(), !matches!(pilot.driver, Driver::Host));
            if own && *walled_in {
                pilot.at = free_place(map, pilot.at, rules.gait.radius);
            }
            match &mut pilot.driver {
                Driver::Player(controls) => {
                    let (input, struck) = controls.next();
                    let attacks = ready_attacks(controls, rules, &input, struck, alive);
                    self.scratch.attacks.extend(attacks.map(|attack| (pilot.id, attack)));
                    if alive {
                        pilot.at = rules.gait.step(map.terrain(), pilot.at, &input);
                        (pilot.facing_deg, pilot.crouching) =
                            (normal_degrees(input.facing_deg), input.crouch);
                    }
                }
                Driver::Wander(wander) if alive && wander.speed > 0.0 => {
                    pilot.at = wander
                        .step(map, pilot.at.truncate(), rules.gait.radius, stage.rate.tick_s)
                        .extend(0.0);
                    pilot.facing_deg = degrees_of(wander.heading);
                }
                _ => {}
            }
            pilot.track.update(pilot.was_at, pilot.at, stage.rate);
            let speed = std::mem::replace(&mut pilot.was_at, pilot.at).distance(pilot.at)
                / stage.rate.tick_s;
            pilot.speed = if speed <= MAX_SPEED { speed } else { 0.0 };

            let cell = map.cell_at(pilot.at.truncate());
            let burning =
                map.tile(cell).burning && pilot.at.z >= 0.0 && (own || !self.settings.host_combat);
            let mut news = burning
                .then(|| pilot.hurt(stage.fires.damage_per_s(cell) * stage.rate.tick_s, None))
                .flatten();
            pilot.dead_for =
                if alive { Ticks::ZERO } else { Ticks(pilot.dead_for.0.saturating_add(1)) };
            if own && !alive && pilot.dead_for >= rules.respawn {
                pilot.at = spawn_place(map, rules, dice);
                pilot.was_at = pilot.at;
                pilot.health.iter_mut().for_each(|health| health.now = health.max);
                news = Some(EventKind::Respawn);
            }
            events.extend(news.map(|kind| stage.event(pilot.id, pilot.at.truncate(), kind)));
        }
        stage.pilots = pilots;
    }
}

/// The attacks that an input asks for and the cooldowns allow.
fn ready_attacks(
    controls: &mut Controls,
    rules: &PlayerRules,
    input: &Input,
    struck: Option<Vec<EntityId>>,
    alive: bool,
) -> impl Iterator<Item = Attack> + use<> {
    let fires = |timer: &mut Ticks, wanted: bool, cooldown: Ticks| {
        let fires = timer.count_down(Ticks(1)) && wanted && alive;
        if fires {
            *timer = cooldown;
        }
        fires
    };
    let strike = fires(&mut controls.strike_in, input.strike, rules.strike.cooldown)
        .then_some(Attack::Strike(struck));
    let shoot =
        fires(&mut controls.shot_in, input.shoot, rules.shot.cooldown).then_some(Attack::Shoot);
    strike.into_iter().chain(shoot)
}

fn spawn_place(map: &Map, rules: &PlayerRules, dice: &mut Dice) -> Vec3 {
    let area = rules.spawn_areas.get(dice.below(rules.spawn_areas.len() as u32) as usize);
    let mut scatter =
        Scatter::new(map, area.map(|area| area.value), Medium::Land, rules.gait.radius);
    scatter.draw(map, dice).unwrap_or(scatter.middle()).extend(0.0)
}

/// `at`, unless that is in a wall or a prop.
fn free_place(map: &Map, at: Vec3, radius: f32) -> Vec3 {
    let tile = map.tile(map.cell_at(at.truncate()));
    if tile.is_walkable() || tile.is_swimmable() {
        return at.with_z(at.z.clamp(-tile.depth(), 0.0));
    }
    map.nearest_free(Medium::Land, at.truncate(), radius).map_or(at, |free| free.extend(0.0))
}

/// From 0 up to 360, and unchanged if it is already.
fn normal_degrees(degrees: f32) -> f32 {
    if (0.0..360.0).contains(&degrees) { degrees } else { degrees_of(direction_of(degrees)) }
}
