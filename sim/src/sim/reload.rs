//! Swaps the rules under living enemies. States are matched by their paths.

use std::sync::Arc;

use throng_protocol::NameId;

use super::{Sim, State};
use crate::decide::{Brain, leave_all, stop_action};
use crate::enemy::{ArchetypeId, Body, Character, Life, Mind, Run, Steering};
use crate::faction::FactionSet;
use crate::machine::StateId;
use crate::nav::ProfileId;
use crate::rules::Rules;
use crate::time::Ticks;

/// What becomes of an enemy that is in one state of the old rules.
#[derive(Clone, Copy)]
enum Fate {
    /// It goes on with what it was doing.
    Stays(StateId),
    /// The state now does something else, or the body needs other paths.
    Restarts(StateId),
    /// The state is gone, is no longer a leaf, or has not been entered yet.
    StartsAfresh,
}

impl Sim {
    pub(super) fn reload(&mut self, new: Arc<Rules>) {
        let old = self.rules.clone();
        let heirs: Vec<_> =
            old.traits.iter().map(|traits| Heir::new(&old, &new, traits.name)).collect();
        let fate = |body: &Body, mind: &Mind| {
            let heir =
                heirs[body.archetype.index()].as_ref().filter(|_| body.life != Life::Gone)?;
            let fate = match mind.run {
                Run::Unborn(_) => Fate::StartsAfresh,
                _ => heir.fates[mind.state.index()],
            };
            Some((heir.archetype, fate))
        };

        // Whatever ends must exit under the rules that entered it.
        for row in 0..self.state.enemies.rows() {
            let enemies = &self.state.enemies;
            let fate = fate(&enemies.column::<Body>()[row], &enemies.column::<Mind>()[row]);
            match fate {
                Some((_, Fate::Restarts(_))) => {
                    self.act_as(row, |me, brain| stop_action(me, brain, Ticks::ZERO))
                }
                Some((_, Fate::StartsAfresh)) => self.act_as(row, leave_all),
                _ => {}
            }
        }

        let in_use = std::mem::replace(&mut self.state.profiles, vec![None; new.traits.len()]);
        self.rules = new.clone();
        let in_use =
            heirs.iter().zip(in_use).filter_map(|(heir, profile)| profile.and(heir.as_ref()));
        let in_use = Vec::from_iter(in_use.map(|heir| heir.archetype));
        // The new come first, so that a layer which they share with the old is not built again.
        in_use.iter().for_each(|&archetype| _ = self.profile(archetype));
        let wanted = in_use.iter().map(|archetype| new.traits[archetype.index()].profile());
        self.state.stage.nav.retain(&Vec::from_iter(wanted));
        self.state.profiles.fill(None);
        in_use.iter().for_each(|&archetype| _ = self.profile(archetype));

        let (mut columns, _) = self.state.enemies.columns();
        for row in 0..columns.bodies.len() {
            let (body, mind) = (&mut columns.bodies[row], &mut columns.minds[row]);
            let Some((archetype, fate)) = fate(body, mind) else {
                (body.archetype, mind.state) = (ArchetypeId(0), StateId::DEAD);
                columns.steerings[row] = Steering::new(ProfileId::default());
                columns.routes[row].stop();
                continue;
            };
            let (traits, machine) =
                (&new.traits[archetype.index()], &new.brains[archetype.index()].machine);
            let before = &old.traits[body.archetype.index()];
            mind.state = match fate {
                Fate::Stays(state) | Fate::Restarts(state) => state,
                Fate::StartsAfresh => machine.descend(machine.initial, |_| None),
            };
            if traits.max_health != before.max_health {
                body.health =
                    (body.health / before.max_health * traits.max_health).min(traits.max_health);
            }
            if !columns.characters[row].origin.own_faction {
                body.faction = traits.faction;
            }
            body.archetype = archetype;
            let signals = &mut columns.memories[row].signals;
            if !signals.is_empty() {
                let raised = old.facts.vocabulary.signal_names(*signals);
                *signals = new.facts.vocabulary.signals_named(raised);
            }
            self.state.factions.add(FactionSet::of(body.faction));
            self.state.walled_in |= traits.profile() != before.profile();
            let steering = &mut columns.steerings[row];
            steering.profile = self.state.profiles[archetype.index()].unwrap_or_default();
            columns.routes[row].renumber(steering.profile);
            if !matches!(fate, Fate::Stays(_)) {
                columns.paces[row].roused = 1;
            }
        }
        drop(columns);
        self.state.territories.retain(&new.territories);
        drop(new);
        self.forget_unused_names();
    }

    /// Else each edit of a rule would leave its old text behind for ever.
    fn forget_unused_names(&mut self) {
        let (State { stage, enemies, territories, .. }, rules) = (&self.state, &self.rules);
        let mut used = vec![false; rules.names.all().len()];
        let mut mark = |name: NameId| {
            used.get_mut(usize::from(name.0)).into_iter().for_each(|used| *used = true)
        };
        rules
            .used_names()
            .chain(stage.facts.keys().copied())
            .chain(territories.names())
            .for_each(&mut mark);
        enemies.column::<Mind>().iter().flat_map(Mind::names).for_each(&mut mark);
        let characters = enemies.column::<Character>();
        characters
            .iter()
            .flat_map(|one| &one.extras)
            .flat_map(|extras| extras.names())
            .for_each(&mut mark);
        Arc::make_mut(&mut self.rules).names.retain(|name| used[usize::from(name.0)]);
    }
}

/// The archetype of the same name in the new rules.
struct Heir {
    archetype: ArchetypeId,
    /// One for each old state.
    fates: Vec<Fate>,
}

impl Heir {
    fn new(old: &Rules, new: &Rules, name: NameId) -> Option<Heir> {
        let name = old.names.get(name);
        let (before, after) = (old.archetype(name).ok()?.index(), new.archetype(name).ok()?);
        let same_body = old.traits[before].profile() == new.traits[after.index()].profile();
        let (was, is) = (&old.brains[before], &new.brains[after.index()]);
        // A walk keeps the speed with which it set out, so a new speed needs a new start.
        let doing = |brain: &Brain, state: usize| {
            let duty = &brain.duties[state];
            (duty.action.as_ref().map(|doing| doing.name), duty.role.speed)
        };
        let fates = was.machine.states.iter().enumerate().map(|(index, state)| {
            match is.machine.find(state.path).filter(|&id| is.machine.state(id).initial.is_none()) {
                Some(id)
                    if id == StateId::DEAD
                        || (same_body && doing(was, index) == doing(is, id.index())) =>
                {
                    Fate::Stays(id)
                }
                Some(id) => Fate::Restarts(id),
                None => Fate::StartsAfresh,
            }
        });
        Some(Heir { archetype: after, fates: fates.collect() })
    }
}
