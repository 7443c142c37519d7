//! What each fact means.

use std::collections::BTreeMap;

use throng_protocol::NameId;

use crate::behaviour::action::CustomFact;
use crate::behaviour::actor::Actor;
use crate::behaviour::sense::temper;
use crate::rules::archetype::Temperament;
use crate::rules::key::Key;
use crate::rules::machine::{Blackboard, Fact, Guard, Signals, Trait, Vocabulary};
use crate::state::enemy::Character;
use crate::state::world::{Asker, WorldState, WorldView};

/// The facts of one world that are not built in, and the names of all.
pub(crate) struct Facts {
    pub vocabulary: Vocabulary,
    pub custom: Vec<CustomFact>,
    pub declared: Vec<DeclaredFact>,
    /// What the cooldown of each slot is kept under.
    pub slots: BTreeMap<Key, NameId>,
}

impl Facts {
    /// Whether a guard that is in no rule holds for an enemy.
    pub fn hold(&self, guard: &Guard, me: &Actor, depth: usize) -> bool {
        guard.holds(|fact| EnemyBlackboard { me, facts: self, polls: true }.fact(fact, depth))
    }

    /// A fact as a player or a target has it, or one that is gone. What only a mind knows is 0.
    pub fn of_no_enemy(&self, fact: Fact, view: &WorldView, asker: &Asker) -> f32 {
        match fact {
            Fact::Declared(index) => self.declared[usize::from(index)].value(view.world, None),
            Fact::Clock => clock(view.world),
            Fact::Chance => view.dice_of(asker).share() * 100.0,
            Fact::Health | Fact::Own(_) => {
                view.member(asker.id).map_or(0.0, |own| view.member_fact(&own, fact, asker))
            }
            _ => view.group_fact(fact, asker),
        }
    }

    pub fn declared(&self, name: &str) -> Option<DeclaredFact> {
        let Ok((Fact::Declared(index), _)) = self.vocabulary.fact(name) else { return None };
        Some(self.declared[usize::from(index)])
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct DeclaredFact {
    /// What its values are kept under.
    pub key: NameId,
    pub default: f32,
    /// `None` for a fact that is no counter.
    pub owner: Option<Owner>,
    pub range: (f32, f32),
}

/// Whose a counter is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Owner {
    World,
    Pack,
    Enemy,
}

impl DeclaredFact {
    /// Its value for one enemy, or for all that have none of their own.
    pub fn value(&self, world: &WorldState, character: Option<&Character>) -> f32 {
        let own = character.and_then(|character| match self.owner {
            Some(Owner::Pack) => {
                world.encounter.pack_counters.get(&character.origin.pack())?.get(&self.key).copied()
            }
            _ => character
                .extras
                .as_ref()?
                .facts
                .iter()
                .find(|own| own.0 == self.key)
                .map(|own| own.1),
        });
        own.or(world.facts.get(&self.key).copied()).unwrap_or(self.default)
    }
}

/// Answers a machine's questions about one enemy.
pub(super) struct EnemyBlackboard<'w, 'a> {
    me: &'w Actor<'a>,
    facts: &'w Facts,
    pub polls: bool,
}

impl<'w, 'a> EnemyBlackboard<'w, 'a> {
    #[inline(always)]
    pub fn new(me: &'w Actor<'a>, facts: &'w Facts) -> Self {
        EnemyBlackboard { me, facts, polls: false }
    }

    /// Kept out of line, so that the usual facts make a tight loop.
    #[inline(never)]
    fn rare_fact(&self, fact: Fact) -> f32 {
        let me = self.me;
        match fact {
            Fact::Reachable => me.target_is_reachable().into(),
            Fact::HomeDistance => me.home().distance(me.position()),
            Fact::AlliesNear => me.allies_within(me.stats.ally_radius) as f32,
            Fact::AllyHealth => me.most_hurt_ally().map_or(100.0, |(_, percent)| percent),
            Fact::Aggression => temper(me, Temperament::AGGRESSION),
            Fact::Fear => temper(me, Temperament::FEAR),
            Fact::Awareness => me.memory.awareness * 100.0,
            Fact::Chance => f32::from(me.mind.luck) * (100.0 / 65_536.0),
            Fact::Leashed => is_leashed(me).into(),
            Fact::Custom(index) => self.facts.custom[usize::from(index)](me),
            Fact::Declared(index) => {
                self.facts.declared[usize::from(index)].value(me.view.world, Some(me.character))
            }
            Fact::Clock => clock(me.view.world),
            Fact::Leads => {
                (me.view.living_in(me.character.origin.pack()).next() == Some(me.id())).into()
            }
            Fact::Ready(slot) => {
                self.facts.slots.get(&slot).is_some_and(|&key| !me.mind.is_cooling(key)).into()
            }
            Fact::Own(which) => {
                me.view.member(me.id()).map_or(0.0, |own| me.view.trait_of(&own, which, own.at))
            }
            Fact::OfTarget(which) => match me.memory.target.and_then(|id| me.view.member(id)) {
                Some(target) => me.view.trait_of(&target, which, me.position()),
                None if which == Trait::Health => 100.0,
                None => 0.0,
            },
            Fact::Count(_) | Fact::Nearest(_) | Fact::MeanHealth(_) => {
                me.view.group_fact(fact, &me.asker())
            }
            Fact::Sees
            | Fact::Suspicious
            | Fact::Remembers
            | Fact::Distance
            | Fact::Health
            | Fact::TimeInState
            | Fact::InFire
            | Fact::InWard => EnemyBlackboard { ..*self }.fact(fact, 0),
        }
    }
}

impl Blackboard for EnemyBlackboard<'_, '_> {
    #[inline(always)]
    fn fact(&mut self, fact: Fact, depth: usize) -> f32 {
        let me = self.me;
        match fact {
            Fact::Sees => me.memory.sees.into(),
            Fact::Suspicious => me.memory.suspicion().is_some().into(),
            Fact::Remembers => me.target().is_some().into(),
            Fact::Distance => me.distance(),
            Fact::Health => me.health_percent(),
            Fact::TimeInState => me.seconds(me.mind.ages[depth]),
            Fact::InWard => me.memory.in_ward.into(),
            Fact::InFire => me.in_fire().into(),
            _ => self.rare_fact(fact),
        }
    }

    #[inline(always)]
    fn signals(&self) -> Signals {
        self.me.memory.signals
    }

    fn polls(&self) -> bool {
        self.polls
    }

    fn is_cooling(&self, key: NameId) -> bool {
        self.me.mind.is_cooling(key)
    }

    fn left_in(&self, parent: NameId) -> Option<NameId> {
        let history = &self.me.character.extras.as_ref()?.history;
        history.iter().find(|(left, _)| *left == parent).map(|&(_, child)| child)
    }
}

fn is_leashed(me: &Actor) -> bool {
    let leash = &me.stats.leash;
    let thwarted_for = me.character.extra(|extras| extras.thwarted_for);
    me.home().distance(me.position()) > leash.distance
        || (me.target().is_some()
            && ((!thwarted_for.is_zero() && thwarted_for >= leash.unreachable) || me.is_recalled()))
}

fn clock(world: &WorldState) -> f32 {
    (world.tick.0 as f64 / f64::from(world.rate.per_s)) as f32
}
