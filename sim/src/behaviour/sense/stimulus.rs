//! Brings noises, calls, deaths and warnings of shots to the enemies that they reach.
//!
//! These are rare and enemies are many, so each looks for its hearers and nobody listens.

use glam::Vec3;
use throng_protocol::Position;

use super::stir;
use crate::rules::archetype::{ArchetypeStats, Temperament};
use crate::rules::faction::Factions;
use crate::rules::machine::Signals;
use crate::space::map::Map;
use crate::state::enemy::Columns;
use crate::state::world::{Stimulus, WorldState};

/// For this many seconds, a dodge is aimed by the last warning.
const WARNING_LASTS_S: f32 = 1.0;
/// The share of its radius that a sound has beyond a floor.
const MUFFLED: f32 = 0.4;
/// A hearer is on another floor if it is this many metres above or below, and out of sight.
const STOREY: f32 = 1.5;

pub(crate) fn deliver(
    stimulus: &Stimulus,
    world: &WorldState,
    columns: &mut Columns,
    stats: &[ArchetypeStats],
    factions: &Factions,
) {
    let (centre, radius) = stimulus.extent();
    world.grid.for_each(
        centre,
        radius + if let Stimulus::Shot(_) = stimulus { world.grid.widest } else { 0.0 },
        |row, _| {
            let (body, memory) = (&columns.bodies[row], &mut columns.memories[row]);
            let (stats, character) = (&stats[body.archetype.index()], &mut columns.characters[row]);
            let allied = |faction| factions.allies(body.faction).contains(faction);
            let hears = |at| carries(&world.map, at, radius, body.position());
            let signal = match *stimulus {
                Stimulus::Noise { at, maker, .. } if maker != Some(body.id) && hears(at) => {
                    memory.suspect(at.or_at_height(0.0), stats.suspicion);
                    Signals::NOISE
                }
                Stimulus::Help { at, caller, faction, spot, .. }
                    if caller != body.id && allied(faction) && hears(at) =>
                {
                    memory.suspect(spot.or_at_height(0.0), stats.suspicion);
                    Signals::HELP_CALLED
                }
                Stimulus::Death { at, faction, .. } if allied(faction) && hears(at) => {
                    stir(memory, Temperament::FEAR, stats.temper.fear_per_ally_death);
                    Signals::ALLY_DIED
                }
                Stimulus::Healing { healer, patient, amount, .. }
                    if memory.aggrieved
                        && character.extra(|extras| extras.threat_table.grudge(patient)) > 0.0 =>
                {
                    return character
                        .extras()
                        .threat_table
                        .provoke(healer, amount * stats.threat.per_healing);
                }
                Stimulus::Shot(shot)
                    if shot.shooter != body.id
                        && shot
                            .meets(
                                &body.as_creature(&world.map, stats),
                                shot.range,
                                Stimulus::WARNING_MARGIN,
                            )
                            .is_some() =>
                {
                    let extras = character.extras();
                    extras.incoming = shot.direction.truncate();
                    extras.incoming_for = world.rate.ticks(WARNING_LASTS_S);
                    memory.stirred = true;
                    Signals::PROJECTILE_INCOMING
                }
                _ => return,
            };
            memory.signals.raise(signal);
            columns.rouse(row);
        },
    );
}

/// Whether a sound reaches one who is within its radius as seen from above.
fn carries(map: &Map, from: Position, radius: f32, hearer: Vec3) -> bool {
    let from = from.or_at_height(0.0);
    if (from.z - hearer.z).abs() <= STOREY {
        return true;
    }
    let is_muffled = || map.has_height() && map.ray(from + Vec3::Z, hearer + Vec3::Z).is_some();
    let distance = from.distance(hearer);
    distance <= radius * MUFFLED || (distance <= radius && !is_muffled())
}
