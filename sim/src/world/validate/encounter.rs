//! What the commands of encounters need.

use throng_protocol::Who;
use throng_protocol::command::*;

use super::value::{duration, number};
use super::{BatchValidator, Checked, EntityClass, InField};
use crate::base::keys::{Diagnostic, Reader, check_name, quoted};
use crate::behaviour::decide::Owner;
use crate::behaviour::ruleset::Ruleset;
use crate::rules::encounter::Mention;
use crate::rules::key::Key;
use crate::state::hazard::Prop;

impl BatchValidator<'_> {
    pub(super) fn check_encounter(&mut self, command: &Command) -> Checked {
        match command {
            Command::Add(add) => self.add(add),
            Command::Apply(apply) => {
                self.victims(&apply.who)?;
                self.status(&apply.status)?;
                number("stacks", apply.stacks.map(|Count(stacks)| stacks as f32), 1.0..=255.0)?;
                self.source(&apply.from)?;
                duration(apply.r#for)
            }
            Command::Cleanse(Cleanse { who, status, .. }) => {
                self.victims(who)?;
                status.iter().try_for_each(|status| self.status(status))
            }
            Command::Cue(Cue { who, name, .. }) => {
                self.who(who, "", |sort| sort != EntityClass::Ward).in_field("who")?;
                check_name(name).in_field("name")
            }
            Command::Teleport(Teleport { who, at, .. }) => {
                self.creature(who).in_field("who")?;
                self.place_for(self.enemy(who).ok(), *at).in_field("at")
            }
            Command::Become(change) => self.change(change),
            Command::Alert(Alert { who, at, .. }) => {
                self.enemy(who).in_field("who").and(self.position(*at).in_field("at"))
            }
            Command::Threat(Threat { who, from, amount, .. }) => {
                self.enemy(who).in_field("who")?;
                self.source([from])?;
                number("amount", *amount, -1e9..=1e9)
            }
            Command::SetDoor(SetDoor { who, .. }) => {
                self.prop_with(who, "door", |prop| prop.door.is_some()).in_field("who")
            }
            _ => Err("this world does not know that command").in_field("cmd"),
        }
    }

    /// Its victim and its kind.
    pub(super) fn damage(&self, Damage { who, kind, .. }: &Damage) -> Checked {
        match self.find(who) {
            Some((_, EntityClass::Prop)) => {
                self.prop_with(who, "health", |prop| prop.health.is_some()).in_field("who")
            }
            _ => self.victims(who),
        }?;
        let own = self.rules.catalog.damage_kinds.iter().map(|kind| &**kind);
        let known = ["melee", "projectile", "fire"].into_iter().chain(own);
        match kind
            .as_ref()
            .map(DamageKind::name)
            .filter(|name| !known.clone().any(|kind| kind == *name))
        {
            Some(name) => Err(Diagnostic::unknown("kind of damage", name, known)).in_field("kind"),
            None => Ok(()),
        }
    }

    /// The fields by which a spawn is near something, and belongs to someone.
    pub(super) fn surroundings(&self, spawn: &Spawn) -> Checked {
        spawn
            .near
            .iter()
            .try_for_each(|near| self.who(near, "", |sort| sort != EntityClass::Ward).map(drop))
            .in_field("near")?;
        self.source(&spawn.from)?;
        spawn.pack.iter().try_for_each(|pack| check_name(pack)).in_field("pack")?;
        number("within", spawn.within, 0.0..=256.0)?;
        if spawn.within.is_some() && spawn.at.is_none() && spawn.near.is_none() {
            return Err("`within` goes with `at` or `near`").in_field("within");
        }
        number("beyond", spawn.beyond, 0.0..=spawn.within.unwrap_or(0.0))
    }

    /// The places and links that a world's effects and triggers name.
    pub(super) fn check_mentions(&self, rules: &Ruleset, reader: &Reader) {
        for (span, mention) in &rules.catalog.mentions {
            let checked = match mention {
                Mention::Point(at) => self.position(*at),
                Mention::Area(area, z) => {
                    self.area(*area).and_then(|()| self.heights(Some(*area), *z))
                }
                Mention::Link(name) => self.link(name),
                Mention::OwnName(_) => Ok(()),
            };
            reader.accept(*span, checked);
        }
    }

    pub(super) fn link(&self, name: &str) -> Result<(), Diagnostic> {
        match self.map.map(|map| map.link_names()).filter(|known| !known.contains_key(name)) {
            Some(known) => {
                Err(Diagnostic::unknown("link", name, known.keys().map(|name| &**name).take(1000)))
            }
            None => Ok(()),
        }
    }

    fn status(&self, name: &str) -> Checked {
        let statuses = &self.rules.catalog.statuses;
        if statuses.get(&Key::of(name)).is_some_and(|status| *status.name == *name) {
            return Ok(());
        }
        Err(Diagnostic::unknown("status", name, statuses.values().map(|status| &*status.name)))
            .in_field("status")
    }

    fn add(&self, Add { counter, amount, who, .. }: &Add) -> Checked {
        number("amount", *amount, -1e9..=1e9)?;
        self.rules.facts.vocabulary.fact(counter).in_field("counter")?;
        match (self.rules.facts.declared(counter).and_then(|fact| fact.owner), who) {
            (None, _) => Err(format!("{} is not a counter", quoted(counter))).in_field("counter"),
            (Some(Owner::World), None) => Ok(()),
            (Some(Owner::World), Some(_)) => {
                Err(format!("{} belongs to the world", quoted(counter))).in_field("who")
            }
            (Some(_), None) => {
                Err(format!("{} belongs to an enemy or a pack, so say whose", quoted(counter)))
                    .in_field("who")
            }
            (Some(_), Some(who)) => self.enemy(who).map(drop).in_field("who"),
        }
    }

    fn change(&mut self, Become { who, archetype, .. }: &Become) -> Checked {
        let (rules, before) = (self.rules.clone(), self.enemy(who).in_field("who")?);
        let after = &rules.stats[rules.spawnable(archetype).in_field("archetype")?.index()];
        if !(after.has_body() && rules.stats[before.index()].has_body()) {
            return Err("only one that has a body can become another that has")
                .in_field("archetype");
        }
        self.spawned.insert(after.name);
        let middle = self.map.map(|map| map.bounds().centre()).unwrap_or_default();
        self.habitat(&rules, after, middle).in_field("archetype")
    }

    /// A prop, which passes a test if it is there already.
    fn prop_with(&self, who: &Who, lacks: &str, test: fn(&Prop) -> bool) -> Result<(), Diagnostic> {
        self.who(who, "a prop", |sort| sort == EntityClass::Prop)?;
        let prop = self.find(who).and_then(|(id, _)| self.running?.world.props.get(id?));
        match prop.is_none_or(test) {
            true => Ok(()),
            false => Err(format!("the prop {} has no `{lacks}`", quoted(&who.to_string())).into()),
        }
    }
}
