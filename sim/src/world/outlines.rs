//! What a world holds that no frame shows.

use glam::{Vec2, Vec3};
use throng_protocol::{Area, Command, Heights, LinkKind, Position};

use super::World;
use crate::load::world_file::Setup;
use crate::space::map::Medium;

/// For a picture of a world.
#[derive(Debug, PartialEq)]
pub struct Outlines {
    /// The waypoints of each spawn that has some.
    pub routes: Vec<Vec<Vec2>>,
    /// The area of each territory.
    pub territories: Vec<Area>,
    /// The area of each trigger.
    pub triggers: Vec<Area>,
    /// Where players appear.
    pub player_areas: Vec<Area>,
    /// The ends of each link that a walker could use.
    pub links: Vec<[Vec2; 2]>,
}

impl Outlines {
    /// Those of a world.
    pub fn of(world: &World) -> Outlines {
        Outlines::among(world, |_| true, |_, _| true)
    }

    /// Those that touch one of its floors.
    pub fn on_floor(world: &World, number: usize) -> Outlines {
        let (map, floor) = (&*world.map, world.map.floor(number));
        let has_point = |at: Vec3| {
            let own = map.elevation(floor.cell_at(at.truncate()));
            own.is_some() && own == map.elevation(map.cell_at(at))
        };
        let has_area = |area: Area, z| {
            let columns = floor.columns_between(map.column_at(area.min), map.column_at(area.max));
            columns.map(|column| floor.cell(column)).any(|cell| map.is_at(cell, z))
        };
        Outlines::among(world, has_point, has_area)
    }

    fn among(
        world: &World,
        has_point: impl Fn(Vec3) -> bool,
        has_area: impl Fn(Area, Option<Heights>) -> bool,
    ) -> Outlines {
        let routes = world.setup.iter().filter_map(|entry| match &entry.setup {
            Setup::Command(Command::Spawn(spawn)) => spawn.route.as_ref(),
            _ => None,
        });
        let has_stop = |&stop: &Position| has_point(world.map.resolve(stop, Medium::Land));
        let routes = routes.filter(|route| route.iter().any(has_stop));
        let area = |area: Area, z| has_area(area, z).then_some(area);
        let players = world.settings.player.spawn_areas.iter();
        let links =
            world.map.links().map(|(_, link)| link).filter(|link| link.kind != LinkKind::Fly);
        let links = links.filter(|link| link.ends.into_iter().any(&has_point));
        Outlines {
            routes: routes.map(|route| route.iter().map(|stop| stop.xy).collect()).collect(),
            territories: world
                .rules
                .territories
                .iter()
                .filter_map(|one| area(one.area.value, one.z))
                .collect(),
            triggers: world
                .rules
                .catalog
                .triggers
                .values()
                .filter_map(|one| area(one.area, one.z))
                .collect(),
            player_areas: players.filter_map(|one| area(one.area.value, one.z)).collect(),
            links: links.map(|link| link.ends.map(Vec3::truncate)).collect(),
        }
    }
}
