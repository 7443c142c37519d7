//! What a playtest needs to know of the enemies.

use glam::{Vec2, Vec3};
use throng_protocol::internal::Scale;
use throng_protocol::{EntityId, NameId, Who};

use super::Sim;
use crate::behaviour::action::Needs;
use crate::rules::archetype::Form;
use crate::state::enemy::{ActionPhase, Life, Setback};

/// Seconds without headway after which a walker is in trouble.
const STALLED_S: f32 = 2.0;

#[derive(Clone, Copy)]
pub(crate) struct Combatant {
    pub id: EntityId,
    pub archetype: NameId,
    pub state: NameId,
    pub form: Form,
    pub at: Vec3,
    pub aim: Vec3,
    pub facing: Vec2,
    pub velocity: Vec2,
    pub radius: f32,
    pub is_alive: bool,
    pub is_armed: bool,
    /// Whether it is hostile to players.
    pub is_foe: bool,
    pub target: Option<EntityId>,
    /// Why its last action failed.
    pub setback: Option<Setback>,
    /// Whether it is trying to get somewhere or do something, and cannot.
    pub is_thwarted: bool,
}

impl Sim {
    /// In id order.
    pub(crate) fn combatants(&self) -> Vec<Combatant> {
        let (columns, rules, world) =
            (&self.state.enemies.columns, &*self.rules, &self.state.world);
        let one = |row: usize| {
            let (body, mind, steering) =
                (&columns.bodies[row], &columns.minds[row], &columns.steerings[row]);
            let (stats, brain) =
                (&rules.stats[body.archetype.index()], &rules.brains[body.archetype.index()]);
            // To wait in a queue, or to be held by a status, is not to be stuck.
            let is_held =
                body.scales.speed == Scale::ZERO || (steering.pursues() && steering.is_jostled);
            let is_stalled =
                steering.follows_route() && steering.stalled_s >= STALLED_S && !is_held;
            let is_idle = matches!(mind.setback, Some((_, Setback::Nobody | Setback::NoTarget)));
            let keeps_failing = !is_idle && mind.retries >= 2 && mind.run != ActionPhase::Running;
            Combatant {
                id: body.id,
                archetype: stats.name,
                state: brain.machine.state(mind.state).path,
                form: stats.form,
                at: body.position(),
                aim: body.as_creature(&world.map, stats).aim(),
                facing: body.facing,
                velocity: body.velocity,
                radius: stats.radius,
                is_armed: stats.is_armed,
                is_alive: body.is_alive(),
                is_foe: rules.factions.foes(world.player.faction).contains(body.faction),
                target: columns.memories[row].target,
                setback: mind.setback.map(|(_, setback)| setback),
                is_thwarted: body.is_alive() && (is_stalled || keeps_failing),
            }
        };
        let present =
            (0..columns.bodies.len()).filter(|&row| columns.bodies[row].life != Life::Gone);
        let mut all = Vec::from_iter(present.map(one));
        all.sort_unstable_by_key(|one| one.id);
        all
    }

    /// Where a player is, and its health in percent.
    pub(crate) fn player(&self, id: EntityId) -> Option<(Vec3, f32)> {
        let avatar = self.state.world.avatars.get(id)?;
        Some((avatar.at, avatar.health.map_or(100.0, |health| health.now * 100.0 / health.max)))
    }

    /// For each of some places, whether an enemy could get near enough to attack one who stood there.
    pub(crate) fn could_threaten(&self, who: EntityId, places: &[Vec3]) -> Vec<bool> {
        let Some(row) = self.row_of(&Who::Id(who)) else { return vec![false; places.len()] };
        self.as_copy(row, |me, brain| {
            let ranges = brain.state_actions.iter().filter_map(|own| match own.needs() {
                Needs::TargetWithin(reach) => Some(reach),
                _ => None,
            });
            let longest = ranges.fold(me.stats.attack_range, f32::max);
            let threatens = |&at: &Vec3| match me.stats.pursues {
                true => me.level_attack_range(at).is_some_and(|range| {
                    me.can_get_within(range + longest - me.stats.attack_range, at)
                }),
                false => {
                    me.position().distance(at) <= longest
                        || (me.stats.top_speed > 0.0 && me.can_get_within(longest, at))
                }
            };
            places.iter().map(threatens).collect()
        })
    }
}
