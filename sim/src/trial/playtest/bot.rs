//! A player that fights back, in one of a few styles. It knows where every enemy is.

use glam::{Vec2, Vec3};
use serde::Serialize;
use throng_protocol::internal::{degrees_of, direction_of};
use throng_protocol::{EntityId, Input, Telegraph};

use super::wayfinder::Wayfinder;
use crate::base::random::Dice;
use crate::rules::archetype::Form;
use crate::space::map::Map;
use crate::state::avatar::PlayerRules;
use crate::tick::Sim;
use crate::tick::survey::Combatant;

/// A kiter backs away from what is nearer than this, in metres.
const KITE: f32 = 7.0;
/// Seconds between two plans, and between two looks for a perch.
const REPLAN_S: f32 = 0.7;
const PERCH_S: f32 = 4.0;

/// How the bots of one run fight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    /// Runs at the nearest enemy, and dodges nothing.
    Rush,
    /// Shoots, and keeps its distance.
    Kite,
    /// Looks for a place that its victim cannot get at, or else a far one, and shoots from there.
    Snipe,
    /// Crouches, and strikes from behind.
    Sneak,
}

impl Style {
    /// Each of them. A run's seed picks one.
    pub const ALL: [Style; 4] = [Style::Rush, Style::Kite, Style::Snipe, Style::Sneak];

    /// As it is written.
    pub fn name(self) -> &'static str {
        ["rush", "kite", "snipe", "sneak"][self as usize]
    }
}

/// What all bots go by in one tick.
pub(super) struct Scene<'a> {
    pub sim: &'a Sim,
    pub rules: &'a PlayerRules,
    pub wayfinder: &'a Wayfinder,
    pub enemies: &'a [Combatant],
    /// Those that have been drawn for long enough to be noticed.
    pub telegraphs: &'a [Telegraph],
}

pub(super) struct Bot {
    pub id: EntityId,
    style: Style,
    dice: Dice,
    at: Vec3,
    /// The last first.
    corners: Vec<Vec3>,
    replan_in_s: f32,
    perch: Option<Vec3>,
    perch_in_s: f32,
    /// For how long it has tried to walk and got nowhere.
    pub stalled_s: f32,
    was_walking: bool,
}

impl Bot {
    pub fn new(id: EntityId, style: Style, seed: u64) -> Bot {
        Bot {
            id,
            style,
            dice: Dice::new(!seed, id.get()),
            at: Vec3::ZERO,
            corners: Vec::new(),
            replan_in_s: 0.0,
            perch: None,
            perch_in_s: 0.0,
            stalled_s: 0.0,
            was_walking: false,
        }
    }

    pub fn think(&mut self, at: Vec3, scene: &Scene) -> Input {
        let (map, tick_s) = (scene.sim.map(), scene.wayfinder.gait.tick_s);
        let is_stalled =
            self.was_walking && at.distance(self.at) < 0.1 * tick_s * scene.wayfinder.gait.speed;
        self.stalled_s = if is_stalled { self.stalled_s + tick_s } else { 0.0 };
        (self.at, self.replan_in_s, self.perch_in_s) =
            (at, self.replan_in_s - tick_s, self.perch_in_s - tick_s);

        let foes = || {
            scene.enemies.iter().filter(|one| one.is_foe && one.is_alive && one.form == Form::Body)
        };
        // One that is out of sight must be much nearer to come first.
        let remoteness = |one: &Combatant| match one.at.distance(at) {
            near if near <= scene.rules.shot.range && self.has_line(map, at, one) => near,
            far => 2.0 * far + 4.0,
        };
        let mut near = Vec::from_iter(foes());
        near.sort_unstable_by(|a, b| {
            a.at.distance_squared(at).total_cmp(&b.at.distance_squared(at)).then(a.id.cmp(&b.id))
        });
        near.truncate(8);
        let Some(&victim) = near.iter().min_by(|a, b| remoteness(a).total_cmp(&remoteness(b)))
        else {
            return self.explore(scene);
        };

        let (distance, has_line) = (victim.at.distance(at), self.has_line(map, at, victim));
        let (can_strike, can_shoot) = (
            distance <= scene.rules.strike.range + victim.radius - 0.4,
            distance <= scene.rules.shot.range,
        );
        let is_hunted = near.iter().any(|one| one.target == Some(self.id));
        let mut input = Input::default();
        input.crouch = self.style == Style::Sneak && !is_hunted && distance < 16.0;
        input.walk = match self.style {
            _ if self.style != Style::Rush && self.is_dangerous(at, scene) => {
                self.get_away(&near, scene)
            }
            Style::Kite if distance < KITE && has_line => self.get_away(&near, scene),
            Style::Kite if has_line && distance < 0.6 * scene.rules.shot.range => Vec2::ZERO,
            Style::Snipe => self.snipe(victim, &near, scene),
            _ if can_strike && has_line => Vec2::ZERO,
            Style::Sneak if input.crouch && distance > 3.0 => {
                self.go_to(victim.at - victim.facing.extend(0.0) * 1.5, scene)
            }
            _ => self.go_to(victim.at, scene),
        };
        if self.style != Style::Rush
            && self.is_dangerous(at + input.walk.extend(0.0), scene)
            && !self.is_dangerous(at, scene)
        {
            input.walk = Vec2::ZERO;
        }

        let lead = victim.velocity * distance / scene.rules.shot.speed * f32::from(!can_strike);
        let is_engaged = has_line && can_shoot;
        let look = if is_engaged { (victim.at - at).truncate() + lead } else { input.walk };
        input.facing_deg = degrees_of(look) + self.dice.between(-1.5, 1.5);
        // What holds it up may be a prop that breaks.
        input.strike = (can_strike && has_line) || self.stalled_s > 0.5;
        input.shoot = is_engaged
            && !input.crouch
            && (self.style != Style::Snipe || input.walk == Vec2::ZERO || is_hunted);
        input.jump = self.stalled_s > 0.0;
        self.was_walking = input.walk != Vec2::ZERO;
        input
    }

    /// Shots fly level.
    fn has_line(&self, map: &Map, from: Vec3, to: &Combatant) -> bool {
        let muzzle = from + Vec3::Z * 1.2;
        (to.aim.z - muzzle.z).abs() <= 1.1 && map.ray(muzzle, to.aim.with_z(muzzle.z)).is_none()
    }

    /// With nobody to fight it roams, and so sets off whatever waits for it.
    fn explore(&mut self, scene: &Scene) -> Input {
        let map = scene.sim.map();
        if self.perch.is_none_or(|goal| goal.distance(self.at) < 1.0) || self.stalled_s > 1.0 {
            let (bounds, floor) =
                (map.bounds(), map.floor(self.dice.below(map.floors().len() as u32) as usize));
            let point = bounds.min
                + (bounds.max - bounds.min) * Vec2::new(self.dice.share(), self.dice.share());
            self.perch = Some(floor.place(point, self.at.z))
                .filter(|&goal| map.tile(map.cell_at(goal)).is_walkable());
        }
        let walk = self.perch.map_or(Vec2::ZERO, |goal| self.go_to(goal, scene));
        self.was_walking = walk != Vec2::ZERO;
        Input::walking(walk)
    }

    fn go_to(&mut self, goal: Vec3, scene: &Scene) -> Vec2 {
        if self.replan_in_s <= 0.0 || self.corners.is_empty() {
            (self.corners, self.replan_in_s) =
                (scene.wayfinder.corners(scene.sim.map(), self.at, goal), REPLAN_S);
        }
        while self.corners.len() > 1
            && self
                .corners
                .pop_if(|next| next.truncate().distance(self.at.truncate()) < 0.2)
                .is_some()
        {}
        let next = if self.corners.len() > 1 { self.corners[self.corners.len() - 1] } else { goal };
        let walk = scene.wayfinder.stride((next - self.at).truncate());
        if self.stalled_s > 1.5 { walk + self.dice.direction() } else { walk }
    }

    fn is_dangerous(&self, at: Vec3, scene: &Scene) -> bool {
        let is_in = |one: &Combatant| matches!(one.form, Form::Area(radius) if one.is_foe && one.at.distance(at) < radius + 0.3);
        scene.sim.map().burning_cell_at(at).is_some()
            || scene.telegraphs.iter().any(|telegraph| telegraph.covers(at.truncate(), 0.5))
            || scene.enemies.iter().any(is_in)
    }

    /// The way that soonest leads out of danger, and then furthest from some enemies.
    fn get_away(&mut self, near: &[&Combatant], scene: &Scene) -> Vec2 {
        self.corners.clear();
        let merit = |way: &Vec2| {
            let ends = [0.3, 0.7, 1.4]
                .map(|seconds| scene.wayfinder.after(scene.sim.map(), self.at, *way, seconds));
            let room =
                |end: Vec3| near.iter().map(|one| one.at.distance(end)).fold(2.0 * KITE, f32::min);
            ends.into_iter()
                .map(|end| room(end) - 30.0 * f32::from(self.is_dangerous(end, scene)))
                .sum::<f32>()
        };
        let ways = (0..12_u8).map(|turn| direction_of(f32::from(turn) * 30.0));
        ways.map(|way| (merit(&way), way))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(Vec2::ZERO, |(_, way)| way)
    }

    fn snipe(&mut self, victim: &Combatant, near: &[&Combatant], scene: &Scene) -> Vec2 {
        let map = scene.sim.map();
        let serves = |bot: &Bot, at: Vec3| {
            at.distance(victim.at) < 0.9 * scene.rules.shot.range && bot.has_line(map, at, victim)
        };
        let is_safe = |at| !scene.sim.could_threaten(victim.id, &[at])[0];
        if self.perch_in_s <= 0.0
            && !self.perch.is_some_and(|perch| serves(self, perch) && is_safe(perch))
        {
            let draw =
                |_| victim.at.truncate() + self.dice.in_disc() * scene.rules.shot.range * 0.9;
            let points = Vec::from_iter((0..400).map(draw).filter(|&point| map.contains(point)));
            let stands = points.into_iter().filter_map(|point| {
                let ground = map.floor_at(victim.at).place(point, victim.at.z);
                let top = map.tile(map.cell_at(ground)).top();
                top.is_finite().then(|| ground + Vec3::Z * top)
            });
            let places = Vec::from_iter(stands.filter(|&at| serves(self, at)));
            let mut rated = Vec::from_iter(
                places.iter().zip(scene.sim.could_threaten(victim.id, &places)).map(
                    |(&at, is_threatened)| {
                        let merit = if is_threatened { at.distance(victim.at) } else { 1000.0 };
                        (merit - 0.7 * at.distance(self.at), at)
                    },
                ),
            );
            rated.sort_by(|a, b| b.0.total_cmp(&a.0));
            let best = rated
                .into_iter()
                .take(24)
                .find(|(_, at)| scene.wayfinder.leads_to(map, self.at, *at));
            // It leaves a perch that serves only for one that is safe.
            let better = best.filter(|(merit, _)| {
                *merit > 500.0 || !self.perch.is_some_and(|perch| serves(self, perch))
            });
            (self.perch, self.perch_in_s) = (
                better.map(|(_, at)| at).or(self.perch.filter(|&perch| serves(self, perch))),
                PERCH_S,
            );
        }
        match self.perch {
            Some(perch)
                if perch.distance(self.at) < 0.3
                    && (is_safe(perch) || victim.at.distance(self.at) > 4.0) =>
            {
                Vec2::ZERO
            }
            Some(perch) if is_safe(perch) || victim.at.distance(self.at) > 4.0 => {
                self.go_to(perch, scene)
            }
            _ if victim.at.distance(self.at) <= 4.0 => self.get_away(near, scene),
            _ => self.go_to(victim.at, scene),
        }
    }
}
