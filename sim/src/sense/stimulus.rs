//! Brings noises, calls, deaths and warnings of shots to the enemies that they reach.
//!
//! These are rare and enemies are many, so each looks for its hearers and nobody listens.

use super::stir;
use crate::enemy::{Columns, Temper, Traits};
use crate::faction::Factions;
use crate::machine::Signals;
use crate::stage::{Stage, Stimulus};

/// For this many seconds, a dodge is aimed by the last warning.
const WARNING_LASTS_S: f32 = 1.0;

pub(crate) fn deliver(
    stimulus: &Stimulus,
    stage: &Stage,
    columns: &mut Columns,
    traits: &[Traits],
    factions: &Factions,
) {
    let (centre, radius) = stimulus.extent();
    stage.grid.for_each(
        centre,
        radius + if let Stimulus::Shot(_) = stimulus { stage.grid.widest } else { 0.0 },
        |row, _| {
            let (body, memory) = (&columns.bodies[row], &mut columns.memories[row]);
            let (traits, character) =
                (&traits[body.archetype.index()], &mut columns.characters[row]);
            let allied = |faction| factions.allies(body.faction).contains(faction);
            let signal = match *stimulus {
                Stimulus::Noise { at, maker, .. } if maker != Some(body.id) => {
                    memory.suspect(at, traits.suspicion);
                    Signals::NOISE
                }
                Stimulus::Help { caller, faction, spot, .. }
                    if caller != body.id && allied(faction) =>
                {
                    memory.suspect(spot, traits.suspicion);
                    Signals::HELP_CALLED
                }
                Stimulus::Death { faction, .. } if allied(faction) => {
                    stir(memory, Temper::FEAR, traits.temper.fear_per_ally_death);
                    Signals::ALLY_DIED
                }
                Stimulus::Shot(shot)
                    if shot.shooter != body.id
                        && shot
                            .meets(&body.as_creature(traits), shot.range, Stimulus::WARNING_MARGIN)
                            .is_some() =>
                {
                    let extras = character.extras();
                    extras.incoming = shot.direction.truncate();
                    extras.incoming_for = stage.rate.ticks(WARNING_LASTS_S);
                    memory.stirred = true;
                    Signals::PROJECTILE_INCOMING
                }
                _ => return,
            };
            memory.signals.raise(signal);
            columns.paces[row].rouse();
        },
    );
}
