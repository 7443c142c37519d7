//! Warns of spawns in walls, and of routes that cannot be walked.

use std::borrow::Cow;

use glam::Vec3;
use throng_protocol::command::Spawn;
use throng_protocol::{Area, Command, EntityId, Ground, Heights};

use super::World;
use crate::base::keys::{Diagnostic, Reader, Span, quoted};
use crate::behaviour::ruleset::Ruleset;
use crate::load::world_file::{Setup, SetupEntry};
use crate::rules::archetype::ArchetypeId;
use crate::space::map::{Map, Medium};
use crate::space::nav::Nav;
use crate::state::avatar::SpawnArea;
use crate::state::hazard::{Prop, Props};

pub(super) fn lint_places(world: &World, reader: &Reader) {
    let spawns = || {
        world.setup.iter().filter_map(|entry| match &entry.setup {
            Setup::Command(Command::Spawn(spawn)) => Some((entry, spawn)),
            _ => None,
        })
    };
    // A large map is dear to copy, and only a point or a route can fall foul of a prop.
    let exact = spawns()
        .any(|(_, spawn)| spawn.at.is_some() || spawn.route.iter().flatten().next().is_some());
    let map = if exact { furnished(world) } else { Cow::Borrowed(&*world.map) };
    let mut surveyor =
        PlaceLinter { map: &map, nav: Nav::new(world.settings.nav), rules: &world.rules, reader };

    for (entry, spawn) in spawns() {
        if let Ok(archetype) = world.rules.archetype(&spawn.archetype) {
            surveyor.check_spawn(entry, spawn, archetype);
        }
    }
    for territory in &world.rules.territories {
        for (archetype, _) in &territory.table {
            let medium = world.rules.stats[archetype.index()].medium;
            surveyor.check_area(territory.area.span, territory.area.value, territory.z, medium);
        }
    }
    for SpawnArea { area, z } in &world.settings.player.spawn_areas {
        surveyor.check_area(area.span, area.value, *z, Medium::Land);
    }
}

/// The map with the world's props on it.
fn furnished(world: &World) -> Cow<'_, Map> {
    let (mut map, mut props, mut id) =
        (Cow::Borrowed(&*world.map), Props::default(), EntityId::FIRST);
    for entry in world.setup.iter() {
        if let Setup::Command(Command::PutProp(put)) = &entry.setup {
            let prop = Prop::new(put, None, &map, &world.rules.factions);
            // Whether one of these is in the way depends on who comes, and when.
            if !prop.is_barrier() {
                props.put(&map, id, prop);
            }
            id = id.next();
        }
    }
    if props.count() > 0 {
        props.paint(map.to_mut());
        map.to_mut().commit();
    }
    map
}

struct PlaceLinter<'a> {
    map: &'a Map,
    /// It builds nothing until a route asks.
    nav: Nav,
    rules: &'a Ruleset,
    reader: &'a Reader,
}

impl PlaceLinter<'_> {
    fn check_spawn(&mut self, entry: &SetupEntry, spawn: &Spawn, archetype: ArchetypeId) {
        let what = spawn.name.as_ref().unwrap_or(&spawn.archetype);
        let medium = self.rules.stats[archetype.index()].medium;
        if let Some(obstacle) =
            spawn.at.and_then(|at| self.obstacle(self.map.resolve(at, medium), medium))
        {
            let diagnostic = Diagnostic::new(format!("{} spawns {obstacle}", quoted(what)));
            self.reader.warn(
                entry.span_of("at"),
                diagnostic.help("it will be moved to the nearest free cell"),
            );
        }
        if let Some(area) = spawn.area {
            self.check_area(entry.span_of("area"), area, spawn.z, medium);
        }
        if let Some(fault) = self.fault_in_route(spawn, archetype) {
            let diagnostic =
                Diagnostic::new(format!("the route of {} cannot be walked", quoted(what)));
            self.reader.warn(entry.span_of("route"), diagnostic.help(fault));
        }
    }

    fn fault_in_route(&mut self, spawn: &Spawn, archetype: ArchetypeId) -> Option<String> {
        let (route, stats) = (spawn.route.as_deref()?, &self.rules.stats[archetype.index()]);
        let start = self.map.resolve(spawn.at.unwrap_or(*route.first()?), stats.medium);
        let mut from = self.map.nearest_free(stats.hull(), start)?;
        route.iter().zip(1..).find_map(|(&stop, number)| {
            let named = format!("waypoint {number}, {:?},", Vec::from(stop));
            let stop = self.map.resolve(stop, stats.medium);
            if let Some(obstacle) = self.obstacle(stop, stats.medium) {
                return Some(format!("{named} is {obstacle}"));
            }
            let profile = self.nav.profile(self.map, self.rules.profile(archetype, self.map));
            let reachable = self.nav.reachable(self.map, profile, from, stop, 0.0);
            from = stop;
            (!reachable).then(|| {
                format!("{named} has no path to it for a body {} m wide", 2.0 * stats.radius)
            })
        })
    }

    fn check_area(&self, span: Span, area: Area, z: Option<Heights>, medium: Medium) {
        let middle = Some(self.map.cell_at(self.map.middle_of(area, z, medium)));
        let mut cells =
            self.map.cells_in(area, z).chain(middle.filter(|&cell| self.map.is_at(cell, z)));
        if !cells.any(|cell| self.map.is_open(cell, medium)) {
            let lacks = match (medium, z) {
                (Medium::Water, _) => "has no water",
                (_, Some(_)) => "has no floor at that height",
                (_, None) => "is all wall or water",
            };
            let diagnostic = Diagnostic::new(format!("this area {lacks}"));
            self.reader.warn(
                span,
                diagnostic.help("what spawns here will be moved to the nearest free cell"),
            );
        }
    }

    /// What is in the way at a point, in words.
    fn obstacle(&self, at: Vec3, medium: Medium) -> Option<&'static str> {
        let cell = self.map.cell_at(at);
        let tile = self.map.tile(cell);
        (!self.map.is_open(cell, medium)).then_some(match tile.ground {
            Ground::Wall => "in a wall",
            Ground::Tree => "in a tree",
            Ground::Low if tile.level_dm == 0 => "on a ledge or a steep slope",
            Ground::Low => "in a low obstacle",
            _ if tile.prop_dm > 0 => "in a prop",
            Ground::Water => "in water",
            _ => "on land",
        })
    }
}
