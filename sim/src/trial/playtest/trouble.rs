//! Finds enemies that are stuck or flap, and places from which a player kills at no risk.

use std::collections::{BTreeMap, VecDeque};

use glam::Vec3;
use throng_protocol::{EntityId, Event, EventKind, Names, Tick};

use super::outcome::{Finding, Findings};
use crate::base::time::TickRate;
use crate::state::enemy::Setback;
use crate::tick::Sim;
use crate::tick::survey::Combatant;

/// So many transitions within a second are flapping.
const FLAPS: usize = 8;
/// One is stuck if it stays within a metre for this many seconds, and is thwarted for most of them or
/// fails to find its way this often.
const STUCK_S: f32 = 10.0;
const FAILURES: u32 = 3;
/// A player is still at a spot while within this many metres of it.
const SPOT: f32 = 1.5;
/// A victim that has been under fire from one spot for this many seconds has had time to answer.
const ANSWER_S: f32 = 8.0;

/// One enemy, since it last got anywhere.
struct Record {
    at: Vec3,
    since: Tick,
    thwarted_ticks: u32,
    failures: u32,
    is_reported: bool,
}

/// A player's stay at one spot, during which nothing has attacked it.
struct Stay {
    at: Vec3,
    victims: BTreeMap<EntityId, Beating>,
}

/// The hits on one victim from one spot.
struct Beating {
    since: Tick,
    hits: u32,
    /// Whether the victim could have got near enough to attack, at any of them.
    could_answer: bool,
}

pub(super) struct Watchdog {
    seed: u64,
    rate: TickRate,
    names: Names,
    records: BTreeMap<EntityId, Record>,
    transitions: BTreeMap<EntityId, VecDeque<Tick>>,
    stays: BTreeMap<EntityId, Stay>,
    pub findings: Findings,
}

impl Watchdog {
    pub fn new(seed: u64, rate: TickRate, names: Names) -> Watchdog {
        let (records, transitions, stays, findings) = Default::default();
        Watchdog { seed, rate, names, records, transitions, stays, findings }
    }

    fn finding(&self, tick: Tick, enemy: &Combatant, what: String) -> Finding {
        let [archetype, state] =
            [enemy.archetype, enemy.state].map(|name| self.names.get(name).to_string());
        Finding {
            seed: self.seed,
            tick,
            who: enemy.id,
            archetype,
            state,
            at: enemy.at,
            what,
            times: 1,
        }
    }

    /// Call it once in each tick.
    pub fn watch(
        &mut self,
        now: Tick,
        enemies: &[Combatant],
        players: impl Iterator<Item = (EntityId, Vec3)>,
    ) {
        let patience = self.rate.ticks(STUCK_S).0;
        for enemy in enemies.iter().filter(|enemy| enemy.is_alive) {
            let fresh = || Record {
                at: enemy.at,
                since: now,
                thwarted_ticks: 0,
                failures: 0,
                is_reported: false,
            };
            let record = self.records.entry(enemy.id).or_insert_with(fresh);
            record.thwarted_ticks += u32::from(enemy.is_thwarted);
            let is_due = now.since(record.since) >= patience.into();
            let is_stuck =
                is_due && (2 * record.thwarted_ticks > patience || record.failures >= FAILURES);
            if record.at.distance(enemy.at) > 1.0 || (is_due && !is_stuck && record.failures == 0) {
                *record = fresh();
            } else if is_stuck && !std::mem::replace(&mut record.is_reported, true) {
                let cause = enemy
                    .setback
                    .filter(|_| enemy.is_thwarted || record.failures > 0)
                    .unwrap_or(Setback::Stuck);
                self.findings.stuck.push(self.finding(now, enemy, cause.to_string()));
            }
        }
        for (player, at) in players {
            if self.stays.get(&player).is_none_or(|stay| stay.at.distance(at) > SPOT) {
                self.stays.insert(player, Stay { at, victims: BTreeMap::new() });
            }
        }
    }

    /// `enemy` is the one whose event it is, if it is an enemy's.
    pub fn hear(&mut self, event: &Event, enemy: Option<&Combatant>, sim: &Sim) {
        match (&event.kind, enemy) {
            (EventKind::Transition { from: Some(from), to, why, .. }, Some(enemy)) => {
                let is_lost = **why == *"failed"
                    && matches!(enemy.setback, Some(Setback::NoPath | Setback::Stuck));
                self.records
                    .entry(enemy.id)
                    .and_modify(|record| record.failures += u32::from(is_lost));
                let recent = self.transitions.entry(enemy.id).or_default();
                recent.retain(|&tick| event.tick.since(tick) < self.rate.per_s.into());
                recent.push_back(event.tick);
                let is_known = || self.findings.flapping.iter().any(|known| known.who == enemy.id);
                if recent.len() >= FLAPS.min(self.rate.per_s as usize) && !is_known() {
                    let what = format!(
                        "{FLAPS} transitions in a second, the last from `{from}` to `{to}` because of `{why}`"
                    );
                    self.findings.flapping.push(self.finding(event.tick, enemy, what));
                }
            }
            (EventKind::Refused { cause, .. }, _) => {
                let finding = match enemy {
                    Some(enemy) => self.finding(event.tick, enemy, cause.to_string()),
                    None => {
                        let (archetype, state, at) =
                            (String::new(), String::new(), event.at.extend(event.z.unwrap_or(0.0)));
                        Finding {
                            seed: self.seed,
                            tick: event.tick,
                            who: event.who,
                            archetype,
                            state,
                            at,
                            what: cause.to_string(),
                            times: 1,
                        }
                    }
                };
                match self.findings.refused.iter_mut().find(|known| known.what == finding.what) {
                    Some(known) => known.times += 1,
                    None => self.findings.refused.push(finding),
                }
            }
            (EventKind::Hit { target, .. }, None) => {
                if let Some(stay) = self.stays.get_mut(&event.who) {
                    let first = Beating { since: event.tick, hits: 0, could_answer: false };
                    let beating = stay.victims.entry(*target).or_insert(first);
                    beating.hits += 1;
                    beating.could_answer =
                        beating.could_answer || sim.could_threaten(*target, &[stay.at])[0];
                }
            }
            (EventKind::Windup { target, .. } | EventKind::Hit { target, .. }, Some(_)) => {
                _ = self.stays.remove(target)
            }
            (&EventKind::Death { by: Some(killer), .. }, Some(victim)) if victim.is_armed => {
                self.judge_kill(event.tick, killer, victim)
            }
            _ => {}
        }
    }

    /// One that is killed at a stroke had no chance anywhere, and says nothing of the place.
    fn judge_kill(&mut self, now: Tick, killer: EntityId, victim: &Combatant) {
        let Some(stay) = self.stays.get(&killer) else { return };
        let Some(&Beating { since, hits: hits @ 3.., could_answer }) = stay.victims.get(&victim.id)
        else {
            return;
        };
        let seconds = now.since(since) as f32 * self.rate.tick_s;
        let cause = match could_answer {
            false => "it cannot get near enough to attack",
            true if seconds >= ANSWER_S => "it never attacked",
            true => return,
        };
        let what = format!("killed by {hits} hits in {seconds:.1} s, and {cause}");
        self.findings.safe_spots.push(Finding { at: stay.at, ..self.finding(now, victim, what) });
    }
}
