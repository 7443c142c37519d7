//! `choose`: picks among the archetype's slots, by weight, and runs each pick to its end.

use std::sync::Arc;

use smallvec::SmallVec;
use throng_protocol::NameId;

use super::{Action, Needs, Status};
use crate::base::keys::kind::{At, Number, Text};
use crate::base::keys::{Located, Params};
use crate::behaviour::actor::{ActionSettings, Actor};
use crate::rules::encounter::Scope;
use crate::rules::machine::Condition;
use crate::state::enemy::{Progress, Setback};

const MAX_ALTERNATIVES: usize = 32;
/// While nothing is running, guards are tried once in this many seconds.
const POLL_S: f32 = 0.25;

pub(crate) struct Choose {
    /// Each slot with its guard and its weight, as they were written.
    pub written: Vec<(Located<String>, Option<Condition>, f32)>,
    /// The same, once it has an archetype.
    pub alternatives: Vec<Alternative>,
}

type Guard = Box<dyn Fn(&Actor) -> bool + Send + Sync>;

pub(crate) struct Alternative {
    pub action: Arc<dyn Action>,
    pub slot: NameId,
    pub cooldown_key: NameId,
    pub guard: Option<Guard>,
    pub weight: f32,
}

impl Action for Choose {
    fn read(params: &mut Params) -> Choose {
        let scope = Scope::of(params);
        let written =
            params.tables("among", MAX_ALTERNATIVES, "The slots that it picks from.", |one| {
                let slot = one.need("slot", At(Text), "One of the archetype's slots.");
                let guard =
                    one.maybe("if", At(Text), "A guard that must hold for it to be picked.");
                let guard = guard.and_then(|text| {
                    Condition::parse_or_report(&text, &scope.vocabulary, one.reader)
                });
                let weight = one.or(
                    "weight",
                    Number(0.001..=1e6),
                    1,
                    "How likely it is, beside the others that are ready.",
                );
                Some((slot?, guard, weight))
            });
        if !params.has("among") {
            params.lack(&["among"], "`among` is missing".into());
        } else if written.is_empty() {
            params.refuse("among", "`among` needs a slot");
        }
        Choose { written: written.into_iter().flatten().collect(), alternatives: Vec::new() }
    }

    fn tick(&self, me: &mut Actor) -> Status {
        let status = match self.running(me) {
            Some(running) => running.run(me, |action, me| action.tick(me)),
            None => self.pick(me),
        };
        match self.running(me).filter(|_| status != Status::Running) {
            Some(_) => {
                self.exit(me);
                if me.role.once { status } else { Status::Running }
            }
            None => status,
        }
    }

    fn exit(&self, me: &mut Actor) {
        if let Some(running) = self.running(me) {
            running.run(me, |action, me| action.exit(me));
            me.mind.progress = Progress::default();
            me.stand();
        }
    }

    fn needs(&self) -> Needs {
        let reach = |one: &Alternative| {
            if let Needs::TargetWithin(reach) = one.action.needs() { Some(reach) } else { None }
        };
        let furthest =
            self.alternatives.iter().try_fold(0.0, |most: f32, one| Some(most.max(reach(one)?)));
        furthest.map_or(Needs::Surroundings, Needs::TargetWithin)
    }
}

impl Choose {
    fn running(&self, me: &Actor) -> Option<&Alternative> {
        self.alternatives.get(usize::from(me.mind.progress.choice).checked_sub(1)?)
    }

    /// Starts one that is ready and does not fail at once, or else waits for one.
    fn pick(&self, me: &mut Actor) -> Status {
        let usable = || self.alternatives.iter().zip(1..).filter(|(one, _)| one.is_in_range(me));
        let (mut ready, cooling): (SmallVec<[_; 8]>, SmallVec<[_; 8]>) =
            usable().partition(|(one, _)| !me.mind.is_cooling(one.cooldown_key));
        let polls = cooling.is_empty()
            || me.mind.acting_for <= me.elapsed()
            || me.is_due(POLL_S)
            || ready.iter().any(|(one, _)| one.guard.is_none() && one.is_attack());
        ready.retain(|(one, _)| polls && one.guard.as_ref().is_none_or(|holds| holds(me)));

        while !ready.is_empty() {
            let mut left = me.dice().share() * ready.iter().map(|(one, _)| one.weight).sum::<f32>();
            let drawn = ready.iter().position(|(one, _)| {
                left -= one.weight;
                left < 0.0
            });
            let (one, number) = ready.remove(drawn.unwrap_or(0));
            me.mind.progress = Progress { choice: number, ..Progress::default() };
            let status = one.run(me, |action, me| {
                action.enter(me);
                action.tick(me)
            });
            if status != Status::Failed {
                return status;
            }
            self.exit(me);
        }

        // An attack that is cooling down only faces its target and keeps up with it.
        let waiting = cooling.iter().rfind(|(one, _)| one.is_attack());
        match (waiting, me.target()) {
            (Some((one, _)), _) => one.run(me, |action, me| action.tick(me)),
            (None, _) if cooling.is_empty() => Status::failed(me, Setback::NoChoice),
            (None, target) => {
                me.stand();
                target.into_iter().for_each(|target| me.face(target.at));
                Status::Running
            }
        }
    }
}

impl Alternative {
    fn is_attack(&self) -> bool {
        matches!(self.action.needs(), Needs::TargetWithin(_))
    }

    fn is_in_range(&self, me: &Actor) -> bool {
        !matches!(self.action.needs(), Needs::TargetWithin(reach) if me.distance() > reach)
    }

    /// Calls its action as if that were the state's own, with `once`.
    fn run<T>(&self, me: &mut Actor, call: impl FnOnce(&dyn Action, &mut Actor) -> T) -> T {
        let own = me.role;
        me.role =
            ActionSettings { once: true, slot: self.slot, cooldown_key: self.cooldown_key, ..own };
        let result = call(&*self.action, me);
        me.role = own;
        result
    }
}
