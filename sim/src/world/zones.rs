//! A world as one of its zones holds it, and warnings of what its zones would split.

use std::collections::BTreeMap;
use std::sync::Arc;

use throng_protocol::{Area, Command};

use super::World;
use crate::base::keys::{Diagnostic, Reader, quoted};
use crate::base::pages::release_free_memory;
use crate::behaviour::decide::Owner;
use crate::load::world_file::Setup;
use crate::rules::encounter::Mention;

/// A zone has the map at hand as far as a client sees past its border, and this many metres more: for
/// one that it still serves after its player has crossed.
const AT_HAND_M: f32 = 16.0;

impl World {
    /// The same world, with all of its map folded that is far from a zone. With none it stays as it is.
    #[doc(hidden)]
    pub fn for_zone(mut self, zone: Option<u32>) -> World {
        let Some((grid, index)) =
            self.zones().zip(zone).filter(|(grid, index)| *index < grid.count())
        else {
            return self;
        };
        self.zone = zone;
        if let Some(map) =
            self.map.folded(grid.area(index).grown(self.sight_of_clients() + AT_HAND_M))
        {
            self.map = Arc::new(map);
            release_free_memory();
        }
        self
    }

    fn sight_of_clients(&self) -> f32 {
        self.settings.net.view_radius * 1.2
    }

    /// Whether it has the same tiles and heights.
    pub(super) fn has_the_ground_of(&self, other: &World) -> bool {
        let [own, other] =
            [self, other].map(|world| world.clone().for_zone(self.zone.or(other.zone)));
        own.map.is_like(&other.map)
    }
}

pub(super) fn lint_zones(world: &World, reader: &Reader) {
    let Some(grid) = world.zones() else { return };
    let (rules, span) = (&world.rules, world.settings.zones.span);
    // A zone hears only from those next to it.
    let (least, size) = (world.sight_of_clients() + 4.0, grid.size());
    let sides = [(grid.columns, size.x), (grid.rows, size.y)];
    if let Some((_, side)) = sides.into_iter().find(|&(count, side)| count > 2 && side < least) {
        let cause =
            format!("a zone is {side:.0} m across, so a player could see past the next one");
        reader
            .error(span, Diagnostic::new(cause).help(format!("leave each at least {least:.0} m")));
    }

    let is_split = |area: Area| grid.zones_in(area.grown(-0.01)).count() > 1;
    for territory in rules.territories.iter().filter(|one| is_split(one.area.value)) {
        let cause = "this territory lies in more than one zone, and is not stocked while the zone at its middle is down";
        reader.warn(territory.area.span, Diagnostic::new(cause).help("make one for each zone"));
    }
    for trigger in rules.catalog.triggers.values().filter(|trigger| is_split(trigger.area)) {
        let middle = trigger.area.centre();
        let cause = format!(
            "the trigger at ({:.0}, {:.0}) lies in more than one zone, and goes off in each by itself",
            middle.x, middle.y
        );
        reader.warn(span, cause);
    }
    for counter in rules.facts.declared.iter().filter(|fact| fact.owner == Some(Owner::World)) {
        let key = rules.names.get(counter.key).trim_start_matches("fact.");
        let name = quoted(key.split_once(':').map_or(key, |(name, _)| name));
        let cause = format!("the counter {name} is the world's, but each zone counts it by itself");
        reader.warn(
            span,
            Diagnostic::new(cause).help("let the host add up events, and use `set_fact`"),
        );
    }

    for &(director, _) in &rules.directors {
        let name = quoted(rules.names.get(rules.stats[director.index()].name));
        let cause = format!(
            "the director {name} runs in one zone, and elsewhere knows only of players, targets and its own summons"
        );
        reader.warn(span, cause);
    }

    for (span, mention) in &rules.catalog.mentions {
        let Mention::OwnName(name) = mention else { continue };
        let cause = format!("each zone in which this runs puts a {} of its own", quoted(name));
        reader
            .warn(*span, Diagnostic::new(cause).help("leave the name out, or let the host put it"));
    }
    for stats in rules.stats.iter().filter(|stats| stats.sight.knows) {
        let name = quoted(rules.names.get(stats.name));
        reader.warn(
            span,
            format!(
                "{name} has `sight.knows`, but knows only of those in its own zone or near that"
            ),
        );
    }

    let mut packs = BTreeMap::<&str, Area>::new();
    for entry in world.setup.iter() {
        let Setup::Command(Command::Spawn(spawn)) = &entry.setup else { continue };
        let Some(pack) = &spawn.pack else { continue };
        let own =
            spawn.at.map(|at| Area::around(at.xy, 0.02)).or(spawn.area).unwrap_or(grid.bounds);
        let all = packs.entry(pack).or_insert(own);
        *all = Area { min: all.min.min(own.min), max: all.max.max(own.max) };
        if is_split(*all) {
            let cause = format!(
                "the pack {} starts in more than one zone, and each zone's part acts by itself",
                quoted(pack)
            );
            reader.warn(entry.span_of("pack"), cause);
        }
    }
}
