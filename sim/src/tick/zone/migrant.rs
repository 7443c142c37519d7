//! Packs an enemy for another zone, and unpacks it there.

use std::collections::BTreeMap;

use throng_protocol::{NameId, Tick};

use super::parcel::{MigrantEnemy, Parcel};
use super::report::FactionMap;
use crate::base::time::Ticks;
use crate::behaviour::ruleset::Ruleset;
use crate::rules::faction::Faction;
use crate::rules::machine::StateId;
use crate::space::nav::Route;
use crate::state::enemy::{
    ActionPhase, Columns, Enemy, ForcedTransition, LodState, Progress, Steering,
};
use crate::state::world::Resident;
use crate::tick::Sim;
use crate::tick::checkpoint::RULES_VERSION;
use crate::tick::checkpoint::columns::EnemyColumns;

/// What its action was in the middle of.
type Working = (Progress, LodState, Steering, Route);

/// Turns the numbers and the times in a parcel into this zone's.
pub(super) struct Translation {
    names: BTreeMap<NameId, NameId>,
    pub factions: FactionMap,
    /// When it was sealed there, and when it is opened here.
    ticks: [Tick; 2],
}

impl Translation {
    pub fn new(parcel: &Parcel, rules: &Ruleset, now: Tick) -> Translation {
        let own = |(id, text): (&NameId, &String)| Some((*id, rules.names.find(text)?.id()));
        Translation {
            names: parcel.names.iter().filter_map(own).collect(),
            factions: FactionMap::new(&parcel.factions, &rules.factions),
            ticks: [parcel.tick, now],
        }
    }

    pub fn name(&self, theirs: NameId) -> Option<NameId> {
        self.names.get(&theirs).copied()
    }

    pub fn faction(&self, theirs: Faction) -> Option<Faction> {
        self.factions.get(theirs)
    }

    pub fn time(&self, theirs: Tick) -> Tick {
        let [then, now] = self.ticks;
        Tick(now.0.saturating_add(theirs.0.min(1 << 55)).saturating_sub(then.0))
    }

    /// Leaves out the entries whose names this zone lacks.
    fn renames<T>(&self) -> impl Fn(&mut (NameId, T)) -> bool {
        |(name, _)| self.name(*name).map(|own| *name = own).is_some()
    }
}

impl Sim {
    /// Also gives every name that it holds.
    pub(super) fn pack_enemy(&self, row: usize) -> (MigrantEnemy, Vec<NameId>) {
        let (Enemy { body, lod_state, memory, mind, steering, route, character }, rules) =
            (self.state.enemies.columns.enemy(row), &self.rules);
        let territory = self.state.world.components.get::<Resident>(body.id);
        let extras = character.extras.iter().flat_map(|extras| extras.names());
        let names = mind.names().chain(extras).chain(territory.map(|it| it.0)).collect();
        let working: Working = (mind.progress, lod_state, steering, route);
        let state = rules.brains[body.archetype.index()].machine.state(mind.state).path;
        let migrant = MigrantEnemy {
            archetype: rules.names.get(rules.stats[body.archetype.index()].name).to_string(),
            state: rules.names.get(state).to_string(),
            signals: rules.facts.vocabulary.signal_names(memory.signals).map(Into::into).collect(),
            territory,
            portable: EnemyColumns::of(&Columns {
                bodies: vec![body],
                memories: vec![memory],
                minds: vec![mind],
                characters: vec![character],
                ..Columns::default()
            }),
            rules_version: RULES_VERSION,
            working: postcard::to_stdvec(&working).expect("it is plain data"),
        };
        (migrant, names)
    }

    /// `None` if this zone's rules lack its archetype or its faction, as they may until an edit has
    /// reached every zone.
    pub(super) fn unpack_enemy(
        &mut self,
        packed: MigrantEnemy,
        own: &Translation,
    ) -> Option<Enemy> {
        let (rules, mut rows) = (self.rules.clone(), packed.portable.into_rows()?);
        let (mut body, mut memory) = (rows.bodies.pop()?, rows.memories.pop()?);
        let (mut mind, mut character) = (rows.minds.pop()?, rows.characters.pop()?);
        body.archetype = rules.successor(&packed.archetype).ok()?;
        body.faction = own.faction(body.faction)?;
        let is_finite = (body.heading() + body.velocity.extend(body.z)).is_finite();
        (is_finite && self.map().contains(body.at) && mind.retries < 8).then_some(())?;

        memory.signals =
            rules.facts.vocabulary.signals_named(packed.signals.iter().map(|it| &**it));
        mind.cooldowns.retain(own.renames());
        mind.forced = mind.forced.and_then(|forced| match forced {
            ForcedTransition::Force(state) => own.name(state).map(ForcedTransition::Force),
            order => Some(order),
        });
        if let Some(extras) = &mut character.extras {
            extras.facts.retain_mut(own.renames());
            extras.history.retain_mut(own.renames());
            extras
                .history
                .retain_mut(|(_, child)| own.name(*child).map(|it| *child = it).is_some());
            (extras.born, extras.batters_at) =
                (extras.born.map(|born| own.time(born)), own.time(extras.batters_at));
        }

        let (stats, machine) =
            (&rules.stats[body.archetype.index()], &rules.brains[body.archetype.index()].machine);
        let state = rules.names.find(&packed.state).and_then(|path| machine.find(path.id()));
        let state = state.filter(|&state| machine.state(state).initial.is_none());
        let working = postcard::from_bytes::<Working>(&packed.working).ok();
        let working = working.filter(|_| packed.rules_version == RULES_VERSION && state.is_some());
        (mind.state, mind.setback) =
            (state.unwrap_or_else(|| machine.descend(machine.initial, |_| None)), None);
        mind.run = match (state, mind.run) {
            (None, _) | (_, ActionPhase::Unborn(_)) => ActionPhase::Unborn(None),
            (_, run) if working.is_some() || mind.state == StateId::DEAD => run,
            _ => ActionPhase::Resting(Ticks::ZERO),
        };

        let (profile, world) = (self.profile(body.archetype), &self.state.world);
        let (mut lod_state, mut steering, mut route) =
            (LodState::NEW, Steering::new(profile), Route::default());
        if let Some(working) = working {
            let planned: Route;
            (mind.progress, lod_state, steering, planned) = working;
            let trip = planned.trip().filter(|trip| trip.goal.is_finite());
            route = planned
                .adopted(&world.nav, &world.map, profile, body.position())
                .unwrap_or_default();
            // It changes nothing in a route that was adopted.
            trip.into_iter().for_each(|trip| {
                route.go(&world.nav, &world.map, profile, body.position(), trip, world.tick)
            });
        }
        (steering.profile, steering.crossing, body.intent.coasts_for) =
            (profile, !stats.has_body(), 0);
        self.state.lod.track(body.at, false, &mut lod_state);
        Some(Enemy { body, lod_state, memory, mind, steering, route, character })
    }
}
