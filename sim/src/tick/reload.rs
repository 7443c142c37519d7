//! Swaps the rules under living enemies. States are matched by their paths.

use std::mem::discriminant;
use std::sync::Arc;

use throng_protocol::NameId;

use super::{Sim, SimState};
use crate::base::time::Ticks;
use crate::behaviour::decide::{Brain, leave_all, stop_action};
use crate::behaviour::ruleset::Ruleset;
use crate::rules::archetype::{ArchetypeId, ArchetypeStats};
use crate::rules::faction::FactionSet;
use crate::rules::machine::StateId;
use crate::space::map::Map;
use crate::space::nav::ProfileId;
use crate::state::enemy::{ActionPhase, Body, Life, Mind, Steering};
use crate::state::hazard::Projectile;

/// What becomes of an enemy that is in one state of the old rules.
#[derive(Clone, Copy)]
enum StateMigration {
    /// It goes on with what it was doing.
    Stays(StateId),
    /// The state now does something else, or the body needs other paths.
    Restarts(StateId),
    /// The state is gone, is no longer a leaf, or has not been entered yet.
    StartsAfresh,
}

impl Sim {
    pub(super) fn reload(&mut self, new: Arc<Ruleset>) {
        let old = self.rules.clone();
        self.drop_the_undefined(&new);
        let successors: Vec<_> = old
            .stats
            .iter()
            .map(|stats| ArchetypeMigration::new(&old, &new, stats.name, &self.state.world.map))
            .collect();
        let migration = |body: &Body, mind: &Mind| {
            let successor =
                successors[body.archetype.index()].as_ref().filter(|_| body.life != Life::Gone)?;
            let migration = match mind.run {
                ActionPhase::Unborn(_) => StateMigration::StartsAfresh,
                _ => successor.migrations[mind.state.index()],
            };
            Some((successor.archetype, migration))
        };

        // Whatever ends must exit under the rules that entered it.
        for row in 0..self.state.enemies.rows() {
            let enemies = &self.state.enemies;
            let migration = migration(&enemies.columns.bodies[row], &enemies.columns.minds[row]);
            match migration {
                Some((_, StateMigration::Restarts(_))) => {
                    self.act_as(row, |me, brain| stop_action(me, brain, Ticks::ZERO))
                }
                Some((_, StateMigration::StartsAfresh)) => self.act_as(row, leave_all),
                _ => {}
            }
        }

        let in_use = std::mem::replace(&mut self.state.profiles, vec![None; new.stats.len()]);
        (self.rules, self.state.world.catalog) = (new.clone(), new.catalog.clone());
        self.scratch.labels = Default::default();
        let in_use = successors
            .iter()
            .zip(in_use)
            .filter_map(|(successor, profile)| profile.and(successor.as_ref()));
        let in_use = Vec::from_iter(in_use.map(|successor| successor.archetype));
        // The new come first, so that a layer which they share with the old is not built again.
        in_use.iter().for_each(|&archetype| _ = self.profile(archetype));
        let world = &mut self.state.world;
        let wanted =
            Vec::from_iter(in_use.iter().map(|&archetype| new.profile(archetype, &world.map)));
        world.nav.retain(&wanted);
        self.state.profiles.fill(None);
        in_use.iter().for_each(|&archetype| _ = self.profile(archetype));

        let columns = &mut self.state.enemies.columns;
        for row in 0..columns.bodies.len() {
            let (body, mind) = (&mut columns.bodies[row], &mut columns.minds[row]);
            let Some((archetype, migration)) = migration(body, mind) else {
                (body.archetype, mind.state) = (ArchetypeId(0), StateId::DEAD);
                columns.steerings[row] = Steering::new(ProfileId::default());
                columns.routes[row].stop();
                continue;
            };
            let (stats, machine) =
                (&new.stats[archetype.index()], &new.brains[archetype.index()].machine);
            let before = &old.stats[body.archetype.index()];
            mind.state = match migration {
                StateMigration::Stays(state) | StateMigration::Restarts(state) => state,
                StateMigration::StartsAfresh => machine.descend(machine.initial, |_| None),
            };
            if stats.max_health != before.max_health {
                body.health =
                    (body.health / before.max_health * stats.max_health).min(stats.max_health);
            }
            if !columns.characters[row].origin.own_faction {
                body.faction = stats.faction;
            }
            (body.archetype, mind.setback) = (archetype, None);
            let signals = &mut columns.memories[row].signals;
            if !signals.is_empty() {
                let raised = old.facts.vocabulary.signal_names(*signals);
                *signals = new.facts.vocabulary.signals_named(raised);
            }
            if stats.has_body() {
                self.state.factions.add(FactionSet::of(body.faction));
            }
            self.state.walled_in |= stats.hull() != before.hull();
            let steering = &mut columns.steerings[row];
            steering.profile = self.state.profiles[archetype.index()].unwrap_or_default();
            columns.routes[row].renumber(steering.profile);
            match migration {
                StateMigration::Stays(_) => columns.lod_states[row].nap.end(),
                _ => columns.stir(row),
            }
        }
        self.state.territories.retain(&new.territories);
        let encounter = &mut self.state.world.encounter;
        encounter.occupants.retain(|key, _| new.catalog.triggers.contains_key(key));
        for bearer in Vec::from_iter(encounter.statuses.all().into_iter().map(|(bearer, _)| bearer))
        {
            let mut combat = self.state.combat(&new, &self.settings);
            combat.end_statuses(bearer, |_| false);
            combat.take_stock(bearer);
        }
        drop(new);
        self.raise_directors();
        self.forget_unused_names();
    }

    /// Removes each area and director that some rules no longer have.
    fn drop_the_undefined(&mut self, new: &Ruleset) {
        for id in self.state.world.roster.bodiless.clone() {
            let enemies = &self.state.enemies;
            let Some(row) = enemies.row_index.row(id) else { continue };
            let old = &self.rules.stats[enemies.columns.bodies[row].archetype.index()];
            let is_alike = |new: &ArchetypeStats| {
                new.name == old.name && discriminant(&new.form) == discriminant(&old.form)
            };
            if !new.stats.iter().any(is_alike) {
                self.despawn(id);
            }
        }
    }

    /// Else each edit of a rule would leave its old text behind for ever.
    fn forget_unused_names(&mut self) {
        let (SimState { world, enemies, territories, .. }, rules) = (&self.state, &self.rules);
        let mut used = vec![false; rules.names.all().len()];
        let mut mark = |name: NameId| {
            used.get_mut(usize::from(name.0)).into_iter().for_each(|used| *used = true)
        };
        rules
            .used_names()
            .chain(world.facts.keys().copied())
            .chain(
                world
                    .encounter
                    .pack_counters
                    .values()
                    .flat_map(|counters| counters.keys().copied()),
            )
            .chain(world.components.all::<Projectile>().into_iter().map(|(_, shot)| shot.slot))
            .chain(territories.names())
            .for_each(&mut mark);
        enemies.columns.minds.iter().flat_map(Mind::names).for_each(&mut mark);
        let characters = &enemies.columns.characters;
        characters
            .iter()
            .flat_map(|one| &one.extras)
            .flat_map(|extras| extras.names())
            .for_each(&mut mark);
        Arc::make_mut(&mut self.rules).names.retain(|name| used[usize::from(name.0)]);
    }
}

/// The archetype of the same name in the new rules.
struct ArchetypeMigration {
    archetype: ArchetypeId,
    /// One for each old state.
    migrations: Vec<StateMigration>,
}

impl ArchetypeMigration {
    fn new(old: &Ruleset, new: &Ruleset, name: NameId, map: &Map) -> Option<ArchetypeMigration> {
        let name = old.names.get(name);
        let (before, after) = (old.archetype(name).ok()?, new.successor(name).ok()?);
        let same_body = old.profile(before, map) == new.profile(after, map);
        let (was, is) = (&old.brains[before.index()], &new.brains[after.index()]);
        // A walk keeps the speed with which it set out, so a new speed needs a new start.
        let doing = |brain: &Brain, state: usize| {
            let state_action = &brain.state_actions[state];
            (state_action.action.as_ref().map(|doing| doing.name), state_action.role.speed)
        };
        let migrations = was.machine.states.iter().enumerate().map(|(index, state)| {
            match is.machine.find(state.path).filter(|&id| is.machine.state(id).initial.is_none()) {
                // What `choose` is running is known by its place in a list, which may have changed.
                Some(id) if doing(was, index).0 == Some("choose") => StateMigration::Restarts(id),
                Some(id)
                    if id == StateId::DEAD
                        || (same_body && doing(was, index) == doing(is, id.index())) =>
                {
                    StateMigration::Stays(id)
                }
                Some(id) => StateMigration::Restarts(id),
                None => StateMigration::StartsAfresh,
            }
        });
        Some(ArchetypeMigration { archetype: after, migrations: migrations.collect() })
    }
}
