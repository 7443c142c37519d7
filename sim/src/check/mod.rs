//! Judges a whole batch of commands before any of it applies. What passes here cannot fail.

mod command;
mod cost;
mod habitat;
mod value;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use throng_protocol::command::Reload;
use throng_protocol::{Command, EntityId, NameId, Who};

pub(crate) use self::cost::Cost;
use self::habitat::Habitats;
use crate::action::Registry;
use crate::authoring::{Complaint, Reader, check_name, quoted};
use crate::config::{Draft, Roamers, Setup, SetupEntry};
use crate::enemy::{ArchetypeId, Body, Enemies, Life, Traits};
use crate::hazard::{Fires, Prop, Props, Wards};
use crate::map::Map;
use crate::pilot::{MAX_PILOTS, PlayerRules};
use crate::rules::Rules;
use crate::stage::Stage;

/// What is wrong with one field of a command.
#[derive(Debug)]
pub(crate) struct Fault {
    pub field: &'static str,
    pub cause: Complaint,
}

type Checked<T = ()> = Result<T, Fault>;

/// Gives a complaint its field.
trait Blame<T> {
    fn blame(self, field: &'static str) -> Checked<T>;
}

impl<T, E: Into<Complaint>> Blame<T> for Result<T, E> {
    fn blame(self, field: &'static str) -> Checked<T> {
        self.map_err(|cause| Fault { field, cause: cause.into() })
    }
}

/// What sort of thing an id or a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sort {
    /// With the name of its archetype.
    Enemy(NameId),
    Target,
    Player,
    Prop,
    Ward,
}

impl Sort {
    pub fn of(id: EntityId, stage: &Stage, enemies: &Enemies, rules: &Rules) -> Option<Sort> {
        if let Some(pilot) = stage.pilots.get(id) {
            return Some(if pilot.is_player() { Sort::Player } else { Sort::Target });
        }
        let enemy = |row: usize| {
            Sort::Enemy(rules.traits[enemies.column::<Body>()[row].archetype.index()].name)
        };
        let thing =
            || stage.props.get(id).map(|_| Sort::Prop).or(stage.wards.get(id).map(|_| Sort::Ward));
        enemies.roster.row(id).map(enemy).or_else(thing)
    }

    fn in_words(self) -> &'static str {
        match self {
            Sort::Enemy(_) => "an enemy",
            Sort::Target => "a target",
            Sort::Player => "a player",
            Sort::Prop => "a prop",
            Sort::Ward => "a ward",
        }
    }
}

/// The running world to which a batch would apply.
#[derive(Clone, Copy)]
pub(crate) struct Running<'a> {
    pub stage: &'a Stage,
    pub enemies: &'a Enemies,
    pub rules: &'a Rules,
    pub registry: &'a Registry,
}

impl<'a> Running<'a> {
    fn prop(self, name: &str) -> Option<&'a Prop> {
        self.stage.props.get(self.stage.directory.id(name)?)
    }
}

/// How many more of each thing there is room for.
struct Room {
    enemies: usize,
    pilots: usize,
    fires: usize,
    props: usize,
    wards: usize,
}

/// Follows what a batch would create and remove, so that each command is judged after those before.
pub(crate) struct Checker<'a> {
    /// Missing only when a world's map could not be read, so that its other faults are still found.
    map: Option<&'a Map>,
    running: Option<Running<'a>>,
    rules: Arc<Rules>,
    created: BTreeMap<&'a str, Sort>,
    removed: BTreeSet<EntityId>,
    lit: BTreeSet<&'a str>,
    /// The archetypes that the batch has spawned.
    spawned: BTreeSet<NameId>,
    habitats: Habitats,
    room: Room,
    /// The rules of each `reload`, in order.
    pub reloads: Vec<Arc<Rules>>,
}

impl<'a> Checker<'a> {
    pub fn for_new_world(map: Option<&'a Map>, rules: Arc<Rules>) -> Checker<'a> {
        let room = Room {
            enemies: Enemies::MAX,
            pilots: MAX_PILOTS,
            fires: Fires::MAX,
            props: Props::MAX,
            wards: Wards::MAX,
        };
        let (created, removed, lit, spawned, reloads) = Default::default();
        Checker {
            map,
            running: None,
            rules,
            created,
            removed,
            lit,
            spawned,
            habitats: Habitats::default(),
            room,
            reloads,
        }
    }

    pub fn for_running(running: Running<'a>, rules: Arc<Rules>) -> Checker<'a> {
        let Running { stage, enemies, .. } = running;
        let room = Room {
            enemies: Enemies::MAX.saturating_sub(enemies.count()),
            pilots: MAX_PILOTS - stage.pilots.count(),
            fires: Fires::MAX - stage.fires.count(),
            props: Props::MAX - stage.props.count(),
            wards: Wards::MAX - stage.wards.count(),
        };
        Checker { running: Some(running), room, ..Checker::for_new_world(Some(&stage.map), rules) }
    }

    /// Reports each mistake of an entry in a file, where a batch would stop at the first. Says
    /// whether it has none.
    pub fn check_entry(&mut self, entry: &'a SetupEntry, reader: &Reader) -> bool {
        let report = |fault: Fault| reader.error(entry.span_of(fault.field), fault.cause);
        let Err(first) = self.check_setup(&entry.setup) else { return true };
        report(first);
        if let Setup::Command(Command::Spawn(spawn)) = &entry.setup {
            self.spawn_fields(spawn).into_iter().filter_map(Result::err).for_each(report);
        }
        false
    }

    fn check_setup(&mut self, setup: &'a Setup) -> Checked {
        let (Roamers { count, area, .. }, room, what) = match setup {
            Setup::Command(command) => return self.check(command),
            Setup::Fires { like, size, roamers } => {
                self.fire_size(throng_protocol::Area::around(
                    glam::Vec2::splat(size / 2.0),
                    size / 2.0,
                ))
                .blame("size")?;
                self.lit.insert(&like.name);
                (roamers, &mut self.room.fires, "fires")
            }
            Setup::Targets { like, roamers } => {
                self.faction(&like.faction)?;
                if roamers.named {
                    self.create(&like.name, Sort::Target)?;
                }
                (roamers, &mut self.room.pilots, "players and targets")
            }
        };
        take_room(room, *count as usize, what).blame("count")?;
        area.map_or(Ok(()), |area| self.area(area)).blame("area")
    }

    /// The areas that are in no command: those of territories, and of players.
    pub fn check_areas(&mut self, player: &PlayerRules, reader: &Reader) {
        for area in &player.spawn_areas {
            reader.accept(area.span, self.area(area.value));
        }
        self.check_territories(&self.rules.clone(), reader);
    }

    fn check_territories(&mut self, rules: &Rules, reader: &Reader) {
        let mut room = Enemies::MAX;
        // Play may since have filled in what a running world's territories were given.
        let before = self.running.map(|running| running.rules);
        let stocked =
            before.iter().flat_map(|before| &before.territories).flat_map(|one| &one.table);
        let known: BTreeSet<_> = stocked
            .filter_map(|(archetype, _)| Some(before?.traits[archetype.index()].name))
            .collect();
        for territory in &rules.territories {
            let (span, area) = (territory.area.span, territory.area.value);
            let checked = self.area(area).and_then(|()| {
                take_room(&mut room, territory.cap as usize, "enemies")?;
                territory.table.iter().try_for_each(|(archetype, _)| {
                    let traits = &rules.traits[archetype.index()];
                    match known.contains(&traits.name) && self.keeps_its_body(traits) {
                        true => Ok(()),
                        false => self.habitat(rules, traits, area.centre()),
                    }
                })
            });
            reader.accept(span, checked);
        }
    }

    /// Whether an archetype of a reload fits wherever it did before.
    fn keeps_its_body(&self, new: &Traits) -> bool {
        let old = self.rules.traits.iter().find(|old| old.name == new.name);
        old.is_some_and(|old| old.medium == new.medium && old.radius >= new.radius)
    }

    fn reload(&mut self, reload: &Reload) -> Result<(), Complaint> {
        let Some(running) = self.running else {
            return Err("only a running world can reload".into());
        };
        let path = Path::new(&reload.world);
        let mut draft =
            Draft::open(path, &reload.files).map_err(|problems| format!("\n{problems}"))?;
        let (config, ()) = draft.read(running.registry, Some(&self.rules), |_, _| {});
        self.check_territories(&config.rules, &draft.reader);
        if draft.reader.error_count() > 0 {
            return Err(format!("\n{}", draft.problems()).into());
        }
        if config.settings.rate != running.stage.rate {
            return Err("`tick_rate` cannot change in a running world".into());
        }

        let mut present = vec![false; running.rules.traits.len()];
        let bodies = running.enemies.column::<Body>();
        for body in
            bodies.iter().filter(|body| body.life != Life::Gone && !self.removed.contains(&body.id))
        {
            present[body.archetype.index()] = true;
        }
        let living = running
            .rules
            .traits
            .iter()
            .zip(present)
            .filter(|(_, present)| *present)
            .map(|(traits, _)| traits.name);
        let names = living.chain(self.spawned.iter().copied());
        for name in Vec::from_iter(names.map(|name| self.rules.names.get(name).clone())) {
            let Ok(archetype) = config.rules.archetype(&name) else {
                let cause =
                    format!("archetype {} is gone, but some of its enemies are not", quoted(&name));
                return Err(Complaint::new(cause).help("despawn them first"));
            };
            let traits = &config.rules.traits[archetype.index()];
            if !self.keeps_its_body(traits) {
                self.habitat(&config.rules, traits, running.stage.map.bounds().centre())?;
            }
        }
        self.rules = Arc::new(config.rules);
        self.reloads.push(self.rules.clone());
        Ok(())
    }

    /// The id, unless the batch itself creates it, and the sort.
    fn find(&self, who: &Who) -> Option<(Option<EntityId>, Sort)> {
        let id = match who {
            Who::Id(id) => *id,
            Who::Name(name) => match self.created.get(&**name) {
                Some(&sort) => return Some((None, sort)),
                None => self.running?.stage.directory.id(name)?,
            },
        };
        let Running { stage, enemies, rules, .. } =
            self.running.filter(|_| !self.removed.contains(&id))?;
        Some((Some(id), Sort::of(id, stage, enemies, rules)?))
    }

    /// The sort of something that exists, if it is one that `fits`.
    fn who(&self, who: &Who, wanted: &str, fits: fn(Sort) -> bool) -> Result<Sort, Complaint> {
        match (self.find(who), who) {
            (Some((_, sort)), _) if fits(sort) => Ok(sort),
            (Some((_, sort)), _) => {
                Err(format!("{} is {}, not {wanted}", quoted(&who.to_string()), sort.in_words())
                    .into())
            }
            (None, Who::Id(id)) => Err(format!("nothing has the id {id}").into()),
            (None, Who::Name(name)) => {
                // A suggestion is not worth a slow refusal in a world of many names.
                let known =
                    self.running.into_iter().flat_map(|running| running.stage.directory.names());
                Err(Complaint::unknown(
                    "name",
                    name,
                    known.chain(self.created.keys().copied()).take(1000),
                ))
            }
        }
    }

    fn enemy(&self, who: &Who) -> Result<ArchetypeId, Complaint> {
        match self.who(who, "an enemy", |sort| matches!(sort, Sort::Enemy(_)))? {
            Sort::Enemy(archetype) => self.rules.archetype(self.rules.names.get(archetype)),
            other => Err(other.in_words().into()),
        }
    }

    fn creature(&self, who: &Who) -> Result<Sort, Complaint> {
        self.who(who, "a creature", |sort| !matches!(sort, Sort::Prop | Sort::Ward))
    }

    fn create(&mut self, name: &'a str, sort: Sort) -> Checked {
        check_name(name).blame("name")?;
        if name.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(Complaint::new(format!("{} cannot be a name", quoted(name)))
                .help("digits alone are an id"))
            .blame("name");
        }
        if let Some((_, holder)) = self.find(&Who::Name(name.into())) {
            return Err(format!("{} is already the name of {}", quoted(name), holder.in_words()))
                .blame("name");
        }
        self.created.insert(name, sort);
        Ok(())
    }

    /// For the commands that create a thing or else move it.
    fn put(&mut self, name: &'a str, sort: Sort) -> Checked {
        let known = self.running.and_then(|running| running.stage.directory.id(name));
        let found = known.and_then(|id| self.find(&Who::Id(id))).map(|(_, sort)| sort);
        if self.created.get(name).copied().or(found) == Some(sort) {
            return Ok(());
        }
        self.create(name, sort)?;
        match sort {
            Sort::Prop => take_room(&mut self.room.props, 1, "props"),
            Sort::Ward => take_room(&mut self.room.wards, 1, "wards"),
            _ => take_room(&mut self.room.pilots, 1, "players and targets"),
        }
        .blame("name")
    }

    fn remove(&mut self, who: &Who) {
        match (self.find(who), who) {
            (Some((Some(id), _)), _) => _ = self.removed.insert(id),
            (_, Who::Name(name)) => _ = self.created.remove(&**name),
            _ => {}
        }
    }

    fn faction(&self, name: &Option<String>) -> Checked {
        name.iter().try_for_each(|name| self.rules.factions.find(name).map(drop)).blame("faction")
    }
}

fn take_room(room: &mut usize, wanted: usize, what: &str) -> Result<(), Complaint> {
    let full = || {
        Complaint::new(format!("too many {what}"))
            .help(format!("the world has room for {room} more"))
    };
    *room = room.checked_sub(wanted).ok_or_else(full)?;
    Ok(())
}
