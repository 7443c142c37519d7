//! One run of a world against bots.

use std::collections::BTreeMap;

use throng_protocol::command::{Join, PlayerInput};
use throng_protocol::{Command, EntityId, Event, EventKind, NameId, Telegraph, Tick};

use super::bot::{Bot, Scene, Style};
use super::outcome::{Ending, Outcome, SlotTally};
use super::trouble::Watchdog;
use super::wayfinder::Wayfinder;
use crate::rules::archetype::Form;
use crate::rules::encounter::Verb;
use crate::tick::survey::Combatant;
use crate::tick::{Refusal, Sim};
use crate::world::World;

/// A bot notices a telegraph after this many seconds.
const REACTION_S: f32 = 0.3;
/// A world is cleared once no hostile enemy has lived for this many seconds.
const CLEARED_S: f32 = 2.0;
/// A bot that is held up has the map read again, at most once in this many seconds.
const REMAP_S: f32 = 5.0;

/// What all runs of a playtest share.
#[derive(Clone, Copy, Debug)]
pub struct Terms {
    /// The longest that one lasts.
    pub seconds: u32,
    /// How many bots play in each.
    pub players: u32,
}

/// How the players win.
#[derive(Clone, Copy, PartialEq)]
enum Goal {
    /// The world raises the cue `win`.
    Cue,
    /// They last, since more enemies may always come.
    Survive,
    Clear,
}

/// A run that is under way. The same world, terms and seed always give the same one.
pub struct Run {
    /// Its world, with its seed.
    pub world: World,
    /// As far as it has got.
    pub sim: Sim,
    terms: Terms,
    goal: Goal,
    bots: Vec<Bot>,
    wayfinder: Wayfinder,
    mapped_at: Tick,
    enemies: Vec<Combatant>,
    /// Each with its attacker, and the ticks from and until which bots heed it.
    telegraphs: Vec<(EntityId, [Tick; 2], Telegraph)>,
    /// Of all that have been in the world, so that a shot is credited after its shooter has gone.
    archetypes: BTreeMap<EntityId, NameId>,
    first_wounds: BTreeMap<EntityId, Tick>,
    /// The last tick in which a hostile enemy lived.
    fought_until: Option<Tick>,
    is_over: bool,
    watchdog: Watchdog,
    outcome: Outcome,
}

impl Run {
    /// Before its first tick.
    pub fn new(world: &World, terms: Terms, seed: u64) -> Run {
        let world = world.clone().with_seed(seed);
        let (sim, rules) = (Sim::new(&world), &world.rules);
        let is_win = |verb: &Verb| matches!(verb, Verb::Command(command) if matches!(&**command, Command::Cue(cue) if cue.name == "win"));
        let goal =
            match rules.catalog.effects.values().flatten().any(|directive| is_win(&directive.verb))
            {
                true => Goal::Cue,
                false if rules.directors.is_empty() && rules.territories.is_empty() => Goal::Clear,
                false => Goal::Survive,
            };
        let outcome = Outcome {
            seed,
            style: Style::ALL[(seed % 4) as usize],
            ending: Ending::TimedOut,
            seconds: terms.seconds as f32,
            enemy_deaths: 0,
            player_deaths: 0,
            damage_taken: 0.0,
            course: Vec::new(),
            places: Default::default(),
            tallies: BTreeMap::new(),
            times_to_die: Vec::new(),
            findings: Default::default(),
        };
        Run {
            terms,
            goal,
            bots: Vec::new(),
            wayfinder: Wayfinder::new(sim.map(), world.gait()),
            mapped_at: Tick(0),
            enemies: sim.combatants(),
            telegraphs: Vec::new(),
            archetypes: BTreeMap::new(),
            first_wounds: BTreeMap::new(),
            fought_until: None,
            is_over: false,
            watchdog: Watchdog::new(seed, world.settings.rate, rules.names.clone()),
            outcome,
            sim,
            world,
        }
    }

    /// Whether it has ended. One that is lost goes on, so that more of the world is tried.
    pub fn is_over(&self) -> bool {
        self.is_over
            || self.sim.tick().0
                >= u64::from(self.terms.seconds) * u64::from(self.world.tick_rate())
    }

    /// Runs one tick, and gives its commands and its events.
    pub fn step(&mut self) -> Result<(Vec<Command>, Vec<Event>), Refusal> {
        let (now, commands) = (self.sim.tick(), self.commands());
        let joined = self.sim.apply(&commands)?.into_iter().flat_map(|outcome| outcome.ids);
        self.bots.extend(joined.map(|id| Bot::new(id, self.outcome.style, self.outcome.seed)));
        let events = self.sim.step().events.clone();

        let before = std::mem::replace(&mut self.enemies, self.sim.combatants());
        self.take_stock(now);
        for event in &events {
            let find = |all: &[Combatant]| {
                all.binary_search_by_key(&event.who, |one| one.id).ok().map(|place| all[place])
            };
            // Of one that has just died, what it was doing says more.
            let living = find(&self.enemies).filter(|one| one.is_alive);
            let enemy = living.or_else(|| find(&before)).or_else(|| find(&self.enemies));
            self.watchdog.hear(event, enemy.as_ref(), &self.sim);
            self.count(event, enemy);
        }
        Ok((commands, events))
    }

    /// How it went.
    pub fn finish(mut self) -> Outcome {
        if self.goal == Goal::Survive {
            self.decide(Ending::Won);
        }
        Outcome { findings: self.watchdog.findings, ..self.outcome }
    }

    fn commands(&mut self) -> Vec<Command> {
        let (now, rate) = (self.sim.tick(), self.world.settings.rate);
        if now.0 == 0 {
            return (0..self.terms.players).map(|_| Join::new().into()).collect();
        }
        if self.bots.iter().any(|bot| bot.stalled_s > 1.0)
            && self.mapped_at + rate.ticks(REMAP_S).0 <= now
        {
            (self.wayfinder, self.mapped_at) =
                (Wayfinder::new(self.sim.map(), self.world.gait()), now);
        }
        self.telegraphs.retain(|(_, [_, until], _)| now <= *until);
        let noticed = self.telegraphs.iter().filter(|(_, [from, _], _)| *from <= now);
        let telegraphs = Vec::from_iter(noticed.map(|(.., telegraph)| *telegraph));
        let (sim, rules) = (&self.sim, self.world.player());
        let scene = Scene {
            sim,
            rules,
            wayfinder: &self.wayfinder,
            enemies: &self.enemies,
            telegraphs: &telegraphs,
        };
        let think = |bot: &mut Bot| {
            let (at, _) = sim.player(bot.id).filter(|(_, health)| *health > 0.0)?;
            Some(PlayerInput::new(bot.id, now.0, bot.think(at, &scene)).into())
        };
        self.bots.iter_mut().filter_map(think).collect()
    }

    fn take_stock(&mut self, now: Tick) {
        let (rate, outcome) = (self.world.settings.rate, &mut self.outcome);
        for enemy in self.enemies.iter().filter(|enemy| enemy.is_alive) {
            let tally = outcome.tallies.entry(enemy.archetype).or_default();
            tally.spawned += u32::from(
                self.archetypes.insert(enemy.id, enemy.archetype) != Some(enemy.archetype),
            );
            *tally.states.entry(enemy.state).or_default() += rate.tick_s;
        }
        let players = Vec::from_iter(
            self.bots.iter().filter_map(|bot| Some((bot.id, self.sim.player(bot.id)?))),
        );
        let living = || {
            players.iter().filter(|(_, (_, health))| *health > 0.0).map(|&(id, (at, _))| (id, at))
        };
        self.watchdog.watch(now, &self.enemies, living());

        let foes = self
            .enemies
            .iter()
            .filter(|one| one.is_foe && one.is_alive && one.form == Form::Body)
            .count();
        if now.0.is_multiple_of(rate.per_s.into()) {
            let health: f32 = players.iter().map(|(_, (_, health))| health).sum();
            outcome.course.push((health / players.len().max(1) as f32, foes as u32));
            outcome.places[0].extend(living().map(|(_, at)| at.truncate()));
        }
        self.fought_until = (foes > 0).then_some(now).or(self.fought_until);
        if living().next().is_none() && !players.is_empty() {
            self.decide(Ending::Lost);
        } else if self.goal == Goal::Clear
            && self.fought_until.is_some_and(|last| last + rate.ticks(CLEARED_S).0 <= now)
        {
            self.decide(Ending::Won);
            self.is_over = true;
        }
    }

    /// The first ending stands.
    fn decide(&mut self, ending: Ending) {
        if self.outcome.ending == Ending::TimedOut {
            (self.outcome.ending, self.outcome.seconds) =
                (ending, self.sim.tick().0 as f32 * self.world.settings.rate.tick_s);
        }
    }

    fn count(&mut self, event: &Event, enemy: Option<Combatant>) {
        let rate = self.world.settings.rate;
        let is_player = |id| self.bots.iter().any(|bot| bot.id == id);
        let mut unowned = SlotTally::default();
        let tally = self
            .archetypes
            .get(&event.who)
            .and_then(|archetype| self.outcome.tallies.get_mut(archetype));
        let slot = match (tally, &event.kind) {
            (Some(tally), EventKind::Transition { to, .. }) => {
                tally.states.entry(to.id()).or_default();
                return;
            }
            (
                Some(tally),
                EventKind::Windup { .. }
                | EventKind::Hit { .. }
                | EventKind::Heal { .. }
                | EventKind::Miss
                | EventKind::Cancel,
            ) => tally.slots.entry(event.slot.as_deref().unwrap_or("effects").into()).or_default(),
            _ => &mut unowned,
        };
        match &event.kind {
            EventKind::Windup { telegraph, .. } => {
                slot.windups += 1;
                if let Some(drawn) = telegraph
                    .as_deref()
                    .filter(|drawn| drawn.fixed && enemy.is_some_and(|one| one.is_foe))
                {
                    // A leap or a shot lands a little after its windup.
                    let ticks = [REACTION_S, drawn.seconds + 0.6]
                        .map(|seconds| event.tick + rate.ticks(seconds).0);
                    self.telegraphs.push((event.who, ticks, *drawn));
                }
            }
            &EventKind::Hit { target, amount } => {
                (slot.hits, slot.damage) = (slot.hits + 1, slot.damage + amount);
                self.outcome.damage_taken += if is_player(target) { amount } else { 0.0 };
                self.first_wounds.entry(target).or_insert(event.tick);
            }
            EventKind::Heal { .. } => slot.hits += 1,
            EventKind::Miss => slot.misses += 1,
            EventKind::Cancel => {
                slot.cancels += 1;
                self.telegraphs.retain(|(attacker, ..)| *attacker != event.who);
            }
            EventKind::Death { .. } => {
                let lasted = self
                    .first_wounds
                    .remove(&event.who)
                    .map(|first| event.tick.since(first) as f32 * rate.tick_s);
                if let Some(enemy) = enemy {
                    let tally = self.outcome.tallies.entry(enemy.archetype).or_default();
                    tally.deaths += 1;
                    tally.times_to_kill.extend(lasted);
                    self.outcome.enemy_deaths += u32::from(enemy.is_foe);
                    self.outcome.places[2].push(event.at);
                } else if is_player(event.who) {
                    self.outcome.player_deaths += 1;
                    self.outcome.times_to_die.extend(lasted);
                    self.outcome.places[1].push(event.at);
                }
            }
            EventKind::Cue { cue, .. } if ["win", "lose"].contains(&&**cue) => {
                self.decide(if **cue == *"win" { Ending::Won } else { Ending::Lost });
                self.is_over = true;
            }
            _ => {}
        }
    }
}
