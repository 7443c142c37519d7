//! All the runs of a playtest, summed up.

use std::collections::BTreeMap;

use serde::Serialize;
use throng_protocol::NameId;

use super::bot::Style;
use super::outcome::{Ending, Finding, Findings, Outcome, SlotTally, Tally};
use crate::world::World;

/// Safe spots nearer to each other than this, in metres, are one.
const SAME_SPOT: f32 = 4.0;
/// Each list of findings has at most this many.
const MAX_FINDINGS: usize = 200;

/// What a playtest found. It serialises as `--json` prints it.
#[derive(Clone, Serialize)]
pub struct Report {
    /// How many there were.
    pub runs: usize,
    /// From 0 to 1.
    pub win_rate: f32,
    /// Its Wilson interval, at 95%.
    pub win_rate_interval: [f32; 2],
    /// In all runs.
    pub enemy_deaths: u32,
    /// In all runs.
    pub player_deaths: u32,
    /// The median, from a player's first wound to its death.
    pub time_to_die_s: Option<f32>,
    /// For each style that was played.
    pub styles: BTreeMap<Style, StyleReport>,
    /// For each archetype that was there.
    pub archetypes: BTreeMap<String, ArchetypeReport>,
    /// The first of each archetype, state and cause.
    pub stuck: Vec<Finding>,
    /// The first of each archetype.
    pub flapping: Vec<Finding>,
    /// Each as `archetype: state`.
    pub never_entered: Vec<String>,
    /// The first kill from each.
    pub safe_spots: Vec<Finding>,
    /// The effects that could not be carried out.
    pub refused: Vec<Finding>,
    /// Each run.
    pub outcomes: Vec<Outcome>,
}

/// The runs of one style.
#[derive(Clone, Copy, Serialize)]
pub struct StyleReport {
    /// How many there were.
    pub runs: usize,
    /// From 0 to 1.
    pub win_rate: f32,
}

/// The enemies of one archetype, in all runs.
#[derive(Clone, Serialize)]
pub struct ArchetypeReport {
    /// How many there were.
    pub spawned: u32,
    /// How many died.
    pub deaths: u32,
    /// The median, from its first wound to its death.
    pub time_to_kill_s: Option<f32>,
    /// All that they dealt.
    pub damage: f32,
    /// By slot, or else by state or status.
    pub slots: BTreeMap<String, SlotReport>,
    /// The share of their lives that they spent in each state.
    pub states: BTreeMap<String, f32>,
}

/// One attack of one archetype.
#[derive(Clone, Copy, Serialize)]
pub struct SlotReport {
    /// How often it began.
    pub windups: u32,
    /// One for each victim.
    pub hits: u32,
    /// The strikes that had none.
    pub misses: u32,
    /// How often it was broken off.
    pub cancels: u32,
    /// Hits, as a share of hits and misses.
    pub hit_rate: Option<f32>,
    /// All that it dealt.
    pub damage: f32,
}

/// One figure of a run in two worlds, each played with the same seeds.
#[derive(Clone, Copy, Serialize)]
pub struct Difference {
    /// Which figure.
    pub figure: &'static str,
    /// Its mean in this world.
    pub this: f32,
    /// Its mean in the other.
    pub other: f32,
    /// The first less the second.
    pub difference: f32,
    /// Half the width of the 95% interval of that. One run gives none.
    pub margin: Option<f32>,
}

fn median(mut values: Vec<f32>) -> Option<f32> {
    values.sort_by(f32::total_cmp);
    values.get(values.len() / 2).copied()
}

fn win_rate<'a>(outcomes: impl Iterator<Item = &'a Outcome> + Clone) -> f32 {
    outcomes.clone().filter(|run| run.ending == Ending::Won).count() as f32
        / outcomes.count().max(1) as f32
}

impl Report {
    /// Of some runs of a world.
    pub fn new(world: &World, outcomes: Vec<Outcome>) -> Report {
        let tallies = sum(&outcomes);
        let (rules, name) = (&world.rules, |id: NameId| world.rules.names.get(id).to_string());
        let unentered = rules.stats.iter().zip(&rules.brains).filter_map(|(stats, brain)| {
            let (entered, states) =
                (&tallies.get(&stats.name)?.states, brain.machine.states.iter());
            let leaves =
                states.filter(|state| state.initial.is_none() && !state.lineage[0].is_built_in());
            Some(
                leaves
                    .filter(|leaf| !entered.contains_key(&leaf.path))
                    .map(|leaf| format!("{}: {}", name(stats.name), name(leaf.path))),
            )
        });
        let styles = Style::ALL.into_iter().filter_map(|style| {
            let own = outcomes.iter().filter(move |run| run.style == style);
            let runs = own.clone().count();
            (runs > 0).then(|| (style, StyleReport { runs, win_rate: win_rate(own) }))
        });
        let gather =
            |list: fn(&Findings) -> &Vec<Finding>, is_alike: fn(&Finding, &Finding) -> bool| {
                let mut distinct: Vec<Finding> = Vec::new();
                for finding in outcomes.iter().flat_map(|run| list(&run.findings)) {
                    match distinct.iter().position(|known| is_alike(known, finding)) {
                        Some(place) => distinct[place].times += finding.times,
                        None => distinct
                            .extend((distinct.len() < MAX_FINDINGS).then(|| finding.clone())),
                    }
                }
                distinct
            };

        let (runs, rate) = (outcomes.len(), win_rate(outcomes.iter()));
        Report {
            runs,
            win_rate: rate,
            win_rate_interval: wilson(rate, runs),
            enemy_deaths: outcomes.iter().map(|run| run.enemy_deaths).sum(),
            player_deaths: outcomes.iter().map(|run| run.player_deaths).sum(),
            time_to_die_s: median(
                outcomes.iter().flat_map(|run| &run.times_to_die).copied().collect(),
            ),
            styles: styles.collect(),
            never_entered: unentered.flatten().collect(),
            archetypes: tallies
                .iter()
                .map(|(&id, tally)| (name(id), ArchetypeReport::new(tally, name)))
                .collect(),
            stuck: gather(
                |all| &all.stuck,
                |a, b| (&a.archetype, &a.state, &a.what) == (&b.archetype, &b.state, &b.what),
            ),
            flapping: gather(|all| &all.flapping, |a, b| a.archetype == b.archetype),
            safe_spots: gather(|all| &all.safe_spots, |a, b| a.at.distance(b.at) < SAME_SPOT),
            refused: gather(|all| &all.refused, |a, b| a.what == b.what),
            outcomes,
        }
    }

    /// Against the report of another world, run by run.
    pub fn compare(&self, other: &Report) -> Vec<Difference> {
        type Figure = fn(&Outcome) -> f32;
        let figures: [(_, Figure); 5] = [
            ("win_rate", |run| (run.ending == Ending::Won).into()),
            ("seconds", |run| run.seconds),
            ("enemy_deaths", |run| run.enemy_deaths as f32),
            ("player_deaths", |run| run.player_deaths as f32),
            ("damage_taken", |run| run.damage_taken),
        ];
        let one = |(figure, of): (_, Figure)| {
            let count = self.runs.max(1) as f32;
            let [this, that] =
                [self, other].map(|report| report.outcomes.iter().map(of).sum::<f32>() / count);
            let pairs = self.outcomes.iter().zip(&other.outcomes);
            let squares: f32 = pairs.map(|(a, b)| (of(a) - of(b) - (this - that)).powi(2)).sum();
            let margin = (self.runs > 1)
                .then(|| student(self.runs - 1) * (squares / (count - 1.0) / count).sqrt());
            // A few runs that all end alike do not prove that every run would.
            let least = if figure == "win_rate" { wilson(0.0, self.runs)[1] } else { 0.0 };
            Difference {
                figure,
                this,
                other: that,
                difference: this - that,
                margin: margin.map(|margin| margin.max(least)),
            }
        };
        figures.map(one).into()
    }
}

fn wilson(share: f32, count: usize) -> [f32; 2] {
    let spread = 1.96 * 1.96 / count.max(1) as f32;
    let half = (spread * (share * (1.0 - share) + spread / 4.0)).sqrt();
    [-half, half].map(|offset| ((share + spread / 2.0 + offset) / (1.0 + spread)).clamp(0.0, 1.0))
}

/// The 97.5th percentile of Student's t, to within 1%.
fn student(degrees: usize) -> f32 {
    let inverse = 1.0 / degrees as f32;
    [12.71, 4.3, 3.18]
        .get(degrees - 1)
        .copied()
        .unwrap_or(1.96 + 2.37 * inverse + 3.4 * inverse * inverse)
}

fn sum(outcomes: &[Outcome]) -> BTreeMap<NameId, Tally> {
    let mut all = BTreeMap::<_, Tally>::new();
    for (&archetype, tally) in outcomes.iter().flat_map(|run| &run.tallies) {
        let total = all.entry(archetype).or_default();
        (total.spawned, total.deaths) =
            (total.spawned + tally.spawned, total.deaths + tally.deaths);
        total.times_to_kill.extend(&tally.times_to_kill);
        tally
            .states
            .iter()
            .for_each(|(&state, seconds)| *total.states.entry(state).or_default() += seconds);
        for (name, slot) in &tally.slots {
            let total = total.slots.entry(name.clone()).or_default();
            (total.windups, total.cancels) =
                (total.windups + slot.windups, total.cancels + slot.cancels);
            (total.hits, total.misses, total.damage) =
                (total.hits + slot.hits, total.misses + slot.misses, total.damage + slot.damage);
        }
    }
    all
}

impl ArchetypeReport {
    fn new(tally: &Tally, name: impl Fn(NameId) -> String) -> ArchetypeReport {
        let slot = |&SlotTally { windups, hits, misses, cancels, damage }: &SlotTally| {
            let hit_rate =
                (windups > 0 && hits + misses > 0).then(|| hits as f32 / (hits + misses) as f32);
            SlotReport { windups, hits, misses, cancels, hit_rate, damage }
        };
        let (lived, states) = (
            tally.states.values().sum::<f32>(),
            tally.states.iter().filter(|(_, seconds)| **seconds > 0.0),
        );
        ArchetypeReport {
            spawned: tally.spawned,
            deaths: tally.deaths,
            time_to_kill_s: median(tally.times_to_kill.clone()),
            damage: tally.slots.values().fold(0.0, |sum, slot| sum + slot.damage),
            slots: tally.slots.iter().map(|(name, own)| (name.clone(), slot(own))).collect(),
            states: states.map(|(&state, seconds)| (name(state), seconds / lived)).collect(),
        }
    }
}
