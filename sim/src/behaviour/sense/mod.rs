//! What an enemy notices, and what it makes of it.

mod mood;
mod sight;
mod stimulus;
mod target;

pub(crate) use mood::{stir, temper};
pub use sight::SightResult;
pub(crate) use sight::{can_touch, look};
pub(crate) use stimulus::deliver;

use crate::base::prefetch::{places_ahead, prefetch};
use crate::behaviour::actor::{Actor, Candidates};
use crate::rules::machine::Signals;
use crate::state::avatar::Vicinity;
use crate::state::enemy::{Body, LodState, Vigil, pick};
use crate::state::world::{Effect, WorldView};

/// Lists those of a block who think in this tick: all whose naps are over, or end at what they see.
#[inline(always)]
pub(crate) fn wake(view: &WorldView, block: Candidates, thinking: &mut Vec<u16>) {
    let Candidates { bodies, lod_states, stepping } = block;
    let world = view.world;
    let has_wards = world.wards.count() > 0;
    if has_wards || world.avatars.count() + world.fires.count() > 0 || world.faction_grid.feuding {
        let keeps_watch =
            |lod_state: &LodState| !lod_state.nap.is_over() & (has_wards | !lod_state.is_engaged());
        pick(stepping.iter().copied(), |place| keeps_watch(&lod_states[place]), thinking);
        let mut vicinity = Vicinity::new(&world.avatar_index);
        for [place, later] in places_ahead(thinking) {
            prefetch(&bodies[later]);
            if is_startled(view, &bodies[place], lod_states[place].vigil, &mut vicinity) {
                lod_states[place].nap.end();
            }
        }
    }
    let thinks = |place: usize| {
        let nap = &mut lod_states[place].nap;
        let is_over = nap.is_over();
        nap.go_on();
        is_over
    };
    pick(stepping.iter().copied(), thinks, thinking);
}

/// False only if one that naps would notice nothing that it looks out for.
#[inline(always)]
fn is_startled(view: &WorldView, body: &Body, vigil: Vigil, vicinity: &mut Vicinity) -> bool {
    let (world, stats) = (view.world, view.stats_of(body));
    let feels_ward = || stats.flies() || world.map.is_warded(world.map.cell_at(body.position()));
    (vigil != Vigil::None && target::may_see_a_foe(view, body, stats, vicinity))
        || (world.wards.count() > 0 && feels_ward())
        || (vigil == Vigil::FoesAndFire && world.map.burning_cell_at(body.position()).is_some())
}

/// Brings one enemy's memory up to date.
#[inline(always)]
pub(crate) fn sense(me: &mut Actor) {
    me.catch_up();
    // One that dozes has nobody near.
    if !me.body.is_alive() || (me.lod_state.dozing && me.memory.is_blank()) {
        return;
    }
    me.calm_down(me.elapsed());
    if me.memory.stirred {
        let (elapsed, extras) = (me.elapsed(), me.character.extras());
        me.memory.stirred =
            !(extras.taunted_for.count_down(elapsed) & extras.incoming_for.count_down(elapsed));
    }
    target::watch(me);
    if me.memory.in_ward || me.view.world.wards.count() > 0 {
        feel_wards(me);
    }
    if me.stats.leash.watched {
        time_the_leash(me);
    }
}

/// Raises one event on entering each ward, and one on leaving it.
fn feel_wards(me: &mut Actor) {
    let (map, wards) = (me.map(), &me.view.world.wards);
    if !(me.memory.in_ward || me.stats.flies() || map.is_warded(map.cell_at(me.position()))) {
        return;
    }
    let mut now: Vec<_> = wards.holding(map, me.position()).collect();
    if now.is_empty() && !me.memory.in_ward {
        return;
    }
    now.sort_unstable();
    let before = std::mem::take(&mut me.character.extras().wards);
    for &ward in before.iter().filter(|ward| !now.contains(ward)) {
        me.cause(Effect::WardExit(ward));
        me.memory.signals.raise(Signals::WARD_EXIT);
    }
    for &ward in now.iter().filter(|ward| !before.contains(ward)) {
        me.cause(Effect::WardEnter(ward));
        me.memory.signals.raise(Signals::WARD_ENTER);
    }
    me.memory.in_ward = !now.is_empty();
    me.character.extras().wards = now;
}

fn time_the_leash(me: &mut Actor) {
    if me.target().is_some() && !me.target_is_reachable() {
        let elapsed = me.elapsed();
        me.character.extras().thwarted_for.count_up(elapsed);
        // So that it is looked at once more, and its clock stopped, even if it now forgets.
        me.memory.stirred = true;
    } else if let Some(extras) = &mut me.character.extras {
        extras.thwarted_for.0 = 0;
    }
}
