//! Brings what a world's files have placed into line with an edit of them.
//!
//! An entry of the new files goes on from one of the old if it is the same; or else if it has the same
//! name; or else, for a spawn, the same archetype and either the same place or the same count.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;

use throng_protocol::command::{Count, Patch, PutProp, PutTarget, PutWard, Spawn};
use throng_protocol::{Command, EntityId};

use crate::load::world_file::Setup;
use crate::tick::Sim;
use crate::world::World;

/// The ids that one entry made.
type Ids = Vec<Range<u64>>;

/// What two entries may have in common. With `None` it pairs with no other in this way.
type Likeness = fn(&Setup) -> Option<String>;

const LIKENESSES: [Likeness; 4] = [
    |setup| Some(format!("{:?}", renamed(setup, |_| String::new()))),
    |setup| own_name(setup).map(|name| format!("{:?} {name}", sort(setup))),
    |setup| {
        spawn_of(setup).map(|spawn| {
            format!("{:?}", (&spawn.name, spawn.at, spawn.area, spawn.z, &spawn.archetype))
        })
    },
    |setup| {
        spawn_of(setup).map(|spawn| format!("{:?}", (&spawn.name, count(spawn), &spawn.archetype)))
    },
];

pub(super) fn spawn_of(setup: &Setup) -> Option<&Spawn> {
    if let Setup::Command(Command::Spawn(spawn)) = setup { Some(spawn) } else { None }
}

fn count(spawn: &Spawn) -> u32 {
    spawn.count.map_or(1, |Count(count)| count)
}

pub(super) fn sort(setup: &Setup) -> &'static str {
    match setup {
        Setup::Command(command) => command.word(),
        Setup::Fires { .. } => "put_fire",
        Setup::Targets { .. } => "put_target",
    }
}

fn name(setup: &mut Setup) -> Option<&mut String> {
    match setup {
        Setup::Command(Command::Spawn(spawn)) => spawn.name.as_mut(),
        Setup::Command(Command::PutProp(prop)) => Some(&mut prop.name),
        Setup::Command(Command::PutWard(ward)) => Some(&mut ward.name),
        Setup::Command(Command::PutFire(like)) | Setup::Fires { like, .. } => Some(&mut like.name),
        Setup::Command(Command::PutTarget(like)) | Setup::Targets { like, .. } => {
            Some(&mut like.name)
        }
        Setup::Command(_) => None,
    }
}

/// One such as `prop 3`, which changes when another is written before it.
fn is_made_up(name: &str) -> bool {
    let (word, number) = name.split_once(' ').unwrap_or_default();
    ["prop", "ward", "fire", "target"].contains(&word) && number.parse::<u64>().is_ok()
}

pub(super) fn own_name(setup: &Setup) -> Option<String> {
    name(&mut setup.clone()).filter(|name| !is_made_up(name)).cloned()
}

/// With another in place of a name that was made up.
fn renamed(setup: &Setup, other: impl FnOnce(&str) -> String) -> Setup {
    let mut setup = setup.clone();
    if let Some(name) = name(&mut setup).filter(|name| is_made_up(name)) {
        *name = other(name);
    }
    setup
}

/// Those of a world that no patch has changed, which set its entries up in order.
pub(super) fn first_ids(world: &World) -> Vec<Ids> {
    let (mut next, mut names) = (EntityId::FIRST.get(), BTreeSet::new());
    let ids = world.setup.iter().map(|entry| {
        let made = match &entry.setup {
            Setup::Command(Command::Spawn(spawn)) => count(spawn),
            Setup::Command(Command::PutFire(_)) | Setup::Fires { .. } => 0,
            Setup::Targets { wanderers, .. } => wanderers.count,
            other => names.insert(name(&mut other.clone()).cloned()).into(),
        };
        next += u64::from(made);
        std::iter::once(next - u64::from(made)..next).collect()
    });
    ids.collect()
}

/// For each new entry, the old one that it goes on from, and whether that is the same.
fn pair(old: &[&Setup], new: &[&Setup]) -> Vec<Option<(usize, bool)>> {
    let (mut pairs, mut is_taken) = (vec![None; new.len()], vec![false; old.len()]);
    for (likeness, is_same) in LIKENESSES.into_iter().zip([true, false, false, false]) {
        let mut free = BTreeMap::<_, VecDeque<_>>::new();
        for index in (0..old.len()).filter(|&index| !is_taken[index]) {
            likeness(old[index])
                .into_iter()
                .for_each(|key| free.entry(key).or_default().push_back(index));
        }
        for (pair, setup) in pairs.iter_mut().zip(new).filter(|(pair, _)| pair.is_none()) {
            let found = likeness(setup).and_then(|key| free.get_mut(&key)?.pop_front());
            *pair = found.inspect(|&index| is_taken[index] = true).map(|index| (index, is_same));
        }
    }
    pairs
}

pub(super) fn each(ids: &Ids) -> impl Iterator<Item = EntityId> {
    ids.iter().cloned().flatten().filter_map(EntityId::new)
}

#[doc(hidden)]
impl World {
    /// The names that its entries may give in a zone, and that those of the `running` world do not.
    /// Each comes with whether it is a fire's.
    pub fn new_names(&self, running: &World, zone: u32) -> Vec<(String, bool)> {
        let named = |setup: &Setup| Some((own_name(setup)?, sort(setup) == "put_fire"));
        let old = BTreeSet::from_iter(running.setup.iter().filter_map(|entry| named(&entry.setup)));
        let may_be_here = |setup: &&Setup| {
            let at = match setup {
                Setup::Command(Command::Spawn(spawn)) => spawn.at.map(|at| at.xy),
                Setup::Command(Command::PutFire(fire)) => Some(fire.area.centre()),
                Setup::Command(
                    Command::PutProp(PutProp { at, .. })
                    | Command::PutWard(PutWard { at, .. })
                    | Command::PutTarget(PutTarget { at, .. }),
                ) => Some(at.xy),
                _ => None,
            };
            at.zip(self.zones()).is_none_or(|(at, grid)| grid.zone_at(at) == zone)
        };
        let here = self.setup.iter().map(|entry| &entry.setup).filter(may_be_here);
        here.filter_map(named).filter(|name| !old.contains(name)).collect()
    }

    /// The world that a patch holds, if it is a valid one.
    pub fn patched(&self, patch: &Patch) -> Option<World> {
        World::of_patch(patch, &self.registry, false).ok()
    }
}

impl Sim {
    /// Gives the ids of each new entry.
    pub(super) fn set_up_afresh(
        &mut self,
        (old, placed): (&World, Vec<Ids>),
        new: &World,
        notes: &mut Vec<String>,
    ) -> Vec<Ids> {
        // So that to rename an archetype changes none of its entries.
        let old = Vec::from_iter(old.setup.iter().map(|entry| self.in_todays_words(&entry.setup)));
        let new = Vec::from_iter(new.setup.iter().map(|entry| &entry.setup));
        let mut pairs = pair(&Vec::from_iter(&old), &new);
        let ids_of = |index: usize| placed.get(index).cloned().unwrap_or_default();

        // A fire may have no name and no id, so if one changes they all start again.
        let is_fire = |setup: &Setup| sort(setup) == "put_fire";
        let same_fires = new
            .iter()
            .zip(&pairs)
            .filter(|(setup, pair)| is_fire(setup) && matches!(pair, Some((_, true))))
            .count();
        if [
            old.iter().filter(|one| is_fire(one)).count(),
            new.iter().filter(|one| is_fire(one)).count(),
        ] != [same_fires; 2]
        {
            let names = Vec::from_iter(old.iter().filter(|one| is_fire(one)).filter_map(own_name));
            let world = &mut self.state.world;
            let is_placed = |name: Option<&str>| {
                name.is_none_or(|name| is_made_up(name) || names.iter().any(|own| own == name))
            };
            world.fires.douse_all(&world.map, &mut world.stale_cells, is_placed);
            pairs
                .iter_mut()
                .zip(&new)
                .filter(|(_, setup)| is_fire(setup))
                .for_each(|(pair, _)| *pair = None);
            notes.push("the files' fires start again".into());
        }

        let (kept, mut removed) =
            (BTreeSet::from_iter(pairs.iter().flatten().map(|(index, _)| *index)), 0);
        for index in (0..old.len()).filter(|index| !kept.contains(index)) {
            for id in self.still_here(&old[index], &ids_of(index)) {
                self.despawn(id);
                removed += 1;
            }
        }
        let (first, mut changed) = (self.state.world.directory.upcoming().get(), 0);
        let placed = new.iter().zip(pairs).map(|(setup, pair)| match pair {
            None => self.add_entry(setup, notes),
            Some((index, true)) => ids_of(index),
            Some((index, false)) => {
                changed += 1;
                self.change_entry((&old[index], ids_of(index)), setup, notes)
            }
        });
        let placed = placed.collect();
        let counts = [
            (self.state.world.directory.upcoming().get() - first, "entities appear"),
            (removed, "entities are removed with their entries"),
            (changed, "entries have changed, and their survivors follow them"),
        ];
        notes.extend(
            counts
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, words)| format!("{count} {words}")),
        );
        placed
    }

    fn in_todays_words(&self, setup: &Setup) -> Setup {
        let mut setup = setup.clone();
        if let Setup::Command(Command::Spawn(spawn)) = &mut setup
            && let Ok(successor) = self.rules.successor(&spawn.archetype)
        {
            spawn.archetype =
                self.rules.names.get(self.rules.stats[successor.index()].name).to_string();
        }
        setup
    }

    /// Those of its ids that stand for something of its sort which lives. Another release may have read
    /// a level's objects otherwise, and so have given other ids.
    fn still_here(&self, setup: &Setup, ids: &Ids) -> Vec<EntityId> {
        let world = &self.state.world;
        let is_here = |id: &EntityId| match sort(setup) {
            "spawn" => self.state_of(&(*id).into()).is_some_and(|enemy| enemy.health > 0.0),
            "put_prop" => world.props.get(*id).is_some(),
            "put_ward" => world.wards.get(*id).is_some(),
            _ => world.avatars.get(*id).is_some_and(|avatar| !avatar.is_player()),
        };
        each(ids).filter(|id| is_here(id) && !world.is_ghost(*id)).collect()
    }

    fn add_entry(&mut self, setup: &Setup, notes: &mut Vec<String>) -> Ids {
        let world = &self.state.world;
        let setup = renamed(setup, |name| {
            let word = name.split_once(' ').unwrap_or_default().0;
            let is_free =
                |name: &String| world.directory.id(name).is_none() && !world.fires.is_lit(name);
            let others = (world.directory.upcoming().get() + 1_000_000..)
                .map(|number| format!("{word} {number}"));
            std::iter::once(name.to_owned()).chain(others).find(is_free).unwrap_or_default()
        });
        let first = world.directory.upcoming().get();
        match self.validator().check_setup(&setup) {
            Ok(()) => self.set_up(&setup),
            Err(fault) => notes.push(format!(
                "an entry is left out: {}: `{}`: {}",
                sort(&setup),
                fault.field,
                fault.cause
            )),
        }
        std::iter::once(first..self.state.world.directory.upcoming().get()).collect()
    }

    /// What was killed or broken stays so.
    fn change_entry(
        &mut self,
        (old, mut ids): (&Setup, Ids),
        new: &Setup,
        notes: &mut Vec<String>,
    ) -> Ids {
        let mut here = self.still_here(old, &ids);
        let Some((before, after)) = spawn_of(old).zip(spawn_of(new)) else {
            // The survivors may all be in other zones.
            let is_shared = self.state.world.zone.is_some() && matches!(new, Setup::Targets { .. });
            match (new, here.is_empty() && !is_shared) {
                (_, true) => {}
                (Setup::Command(_), false) if matches!(old, Setup::Command(_)) => {
                    ids.extend(self.add_entry(new, notes))
                }
                _ => {
                    here.into_iter().for_each(|id| self.despawn(id));
                    ids = self.add_entry(new, notes);
                }
            }
            return ids;
        };

        let mut surplus = count(before).saturating_sub(count(after)) as usize;
        if self.state.world.zone.is_some() {
            // A zone knows only its own survivors, so those go who are past the new count.
            let mut room = u64::from(count(after));
            for range in &mut ids {
                range.end = range.end.min(range.start + room);
                room -= range.end - range.start;
            }
            surplus = here.len() - self.still_here(old, &ids).len();
        }
        let surplus = here.split_off(here.len().saturating_sub(surplus));
        notes.extend((!surplus.is_empty()).then(|| {
            format!("{} enemies are removed, since their entry has fewer", surplus.len())
        }));
        surplus.into_iter().for_each(|id| self.despawn(id));
        self.follow_spawn(&here, before, after);
        if let more @ 1.. = count(after).saturating_sub(count(before)) {
            let mut spawn = after.clone();
            spawn.count = Some(Count(more));
            ids.extend(self.add_entry(&Setup::Command(spawn.into()), notes));
        }
        ids
    }
}
