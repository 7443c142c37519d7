//! Writes what a zone tells the others after a tick.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Vec2, Vec3};
use throng_protocol::{Area, EntityId, Event, EventKind, ZoneGrid};

use super::report::{AvatarGhost, EnemyGhost, FORMAT, Report, Scenery, Surroundings};
use crate::state::avatar::{Avatar, Driver};
use crate::state::enemy::{Life, Scales};
use crate::state::hazard::{Fire, Projectile, Ward};
use crate::state::spatial::{Lod, LodCells};
use crate::state::world::{Channel, Zone};
use crate::tick::{Sim, SimState};

/// Those who are this near to anyone of a neighbour's may touch it, or need to step round it.
const CROWD_M: f32 = 3.5;
/// A client whose player is this near to a zone may soon be served by it, or still is.
const FOLLOWING_M: f32 = 10.0;
/// From this tick rate on, an enemy is in every other report. Its ghost coasts in between.
const TURNS_FROM_HZ: u32 = 30;
/// Scenery is in one report in so many.
const SCENERY_EVERY: u64 = 3;
/// A zone that is no neighbour has its parcels acknowledged for this long after the last.
const ACKNOWLEDGING_S: f32 = 0.5;
// Together these keep a message under the 1 MiB that NATS allows by default.
const MAX_PARCEL_BYTES: usize = 256 << 10;
const MAX_ENEMIES: usize = 10_000;
const MAX_OF_A_KIND: usize = 512;
const MAX_EMBERS: usize = 2048;

/// What to send to one other zone, once the tick is stored.
pub struct BorderMessage {
    /// Which zone.
    pub to: u32,
    /// For [`Sim::receive`] there, and for its journal.
    pub report: Vec<u8>,
    /// The events that its clients may see, for [`Sim::read_echoes`]. They change nothing.
    pub echoes: Vec<u8>,
}

/// The places of which one neighbour must be told.
struct Band {
    /// For enemies, and for all else.
    narrow: Area,
    wide: Area,
    /// Where its clients may be looking from, and how far they see.
    viewers: Vec<Vec2>,
    view: f32,
    /// Wherever they are: the rows of those whom its own have summoned, and for a director all players.
    summons: Vec<usize>,
    has_director: bool,
}

impl Band {
    fn is_seen(&self, at: Vec2) -> bool {
        self.viewers.iter().any(|viewer| viewer.distance_squared(at) <= self.view * self.view)
    }

    fn holds_enemy(&self, at: Vec2) -> bool {
        self.narrow.contains(at) || (self.wide.contains(at) && self.is_seen(at))
    }
}

fn is_viewer(avatar: &Avatar) -> bool {
    !matches!(avatar.driver, Driver::Wander(_))
}

#[doc(hidden)]
impl Sim {
    /// What to tell the other zones of the tick that has just run.
    pub fn border_messages(&self) -> Vec<BorderMessage> {
        let world = &self.state.world;
        let Some(zone) = &world.zone else { return Vec::new() };
        let _span = tracing::info_span!("border").entered();
        let is_busy = |channel: &Channel| {
            let lately = |tick| world.tick <= tick + world.rate.ticks(ACKNOWLEDGING_S).0;
            !channel.outbox.is_empty() || channel.last_parcel.is_some_and(lately)
        };
        let busy = zone.channels.iter().filter(|(_, channel)| is_busy(channel)).map(|(to, _)| *to);
        let readers = zone.grid.neighbours(zone.index).chain(busy).chain(self.director_zones(zone));
        let readers = BTreeSet::from_iter(readers.filter(|&to| to != zone.index));
        let bands = BTreeMap::from_iter(readers.into_iter().map(|to| (to, self.band(zone, to))));
        let message = |(&to, band): (&u32, &Band)| {
            let mut report = self.bare_report(zone, to);
            self.add_ghosts(&mut report, band);
            let is_echoed = |event: &&Event| {
                let is_private =
                    matches!(event.kind, EventKind::Repath { .. } | EventKind::Refused { .. });
                !is_private && band.wide.contains(event.at) && band.is_seen(event.at)
            };
            let echoes =
                Vec::from_iter(self.report.events.iter().filter(is_echoed).take(MAX_OF_A_KIND));
            const PLAIN: &str = "a report is plain data";
            let (report, echoes) = (postcard::to_stdvec(&report), rmp_serde::to_vec_named(&echoes));
            BorderMessage { to, report: report.expect(PLAIN), echoes: echoes.expect(PLAIN) }
        };
        bands.iter().map(message).collect()
    }

    /// A neighbour's events, as if they were of the next tick here.
    pub fn read_echoes(&self, bytes: &[u8]) -> Vec<Event> {
        let mut events: Vec<Event> = rmp_serde::from_slice(bytes).unwrap_or_default();
        events.retain_mut(|event| {
            event.tick = self.tick();
            let EventKind::Transition { from, to, why, .. } = &mut event.kind else { return true };
            let mut names = from.iter_mut().chain([to, why]);
            names.all(|name| self.rules.names.find(name).map(|own| *name = own.clone()).is_some())
        });
        events
    }
}

impl Sim {
    /// The rows of its own that are near a border or past one, or that are in view from near one.
    pub(super) fn rows_near_border(&self, zone: &Zone) -> Vec<usize> {
        let (SimState { world, enemies, .. }, own) = (&self.state, zone.grid.area(zone.index));
        let ([inland, unseen, unwatched], mut seen) = (
            [self.narrow_m(), self.wide_m(), FOLLOWING_M].map(|depth| own.grown(-depth)),
            LodCells::new(world.tiling),
        );
        let viewers =
            world.avatars.iter().filter(|one| is_viewer(one)).map(|one| one.at.truncate());
        viewers.filter(|&at| !unwatched.contains(at)).for_each(|at| seen.mark(at, self.view_m()));
        let is_near =
            |at| !unseen.contains(at) && (!inland.contains(at) || seen.contains(seen.lod_cell(at)));
        let near = enemies
            .columns
            .bodies
            .iter()
            .enumerate()
            .filter(|(_, body)| is_near(body.at) && body.life != Life::Gone);
        near.map(|(row, _)| row)
            .filter(|&row| self.scratch.is_ghost.get(row) != Some(&true) && !self.is_director(row))
            .collect()
    }

    pub(super) fn view_m(&self) -> f32 {
        Lod::reach(0.0, self.settings.net.view_radius) + Lod::MARGIN
    }

    fn sight_m(&self) -> f32 {
        let present = self
            .rules
            .stats
            .iter()
            .zip(&self.state.profiles)
            .filter(|(_, profile)| profile.is_some());
        present.map(|(stats, _)| stats.sight.range).fold(0.0, f32::max)
    }

    /// Enemies must see each other from afar only if some are foes.
    fn narrow_m(&self) -> f32 {
        let feuds = self.rules.factions.feud(self.state.factions, self.state.factions);
        ZoneGrid::MARGIN + if feuds { self.sight_m().max(CROWD_M) } else { CROWD_M }
    }

    fn wide_m(&self) -> f32 {
        FOLLOWING_M + Lod::reach(self.sight_m(), self.settings.net.view_radius)
    }

    fn director_zones(&self, zone: &Zone) -> impl Iterator<Item = u32> {
        let places = self
            .rules
            .directors
            .iter()
            .map(|(_, at)| at.map_or(zone.grid.bounds.centre(), |at| at.xy));
        places.map(|at| zone.grid.zone_at(at))
    }

    fn band(&self, zone: &Zone, to: u32) -> Band {
        let (theirs, view) = (zone.grid.area(to), self.view_m());
        let (theirs_or_near, ours) =
            (theirs.grown(FOLLOWING_M), zone.grid.area(zone.index).grown(view));
        let places = self
            .state
            .world
            .avatars
            .iter()
            .filter(|one| is_viewer(one))
            .map(|one| one.at.truncate());
        let viewers =
            places.filter(|&at| theirs_or_near.contains(at) && ours.contains(at)).collect();
        let world = &self.state.world;
        let summons = world.roster.all_summons().filter(|&(summoner, id)| {
            zone.summoners.get(&summoner) == Some(&to) && !world.is_ghost(id)
        });
        let mut summons =
            Vec::from_iter(summons.filter_map(|(_, id)| self.state.enemies.row_index.row(id)));
        summons.sort_unstable();
        Band {
            narrow: theirs.grown(self.narrow_m()),
            wide: theirs.grown(self.wide_m()),
            viewers,
            view,
            summons,
            has_director: self.director_zones(zone).any(|own| own == to),
        }
    }

    pub(super) fn bare_report(&self, zone: &Zone, to: u32) -> Report {
        let none = Channel::default();
        let (channel, mut room) = (zone.channels.get(&to).unwrap_or(&none), MAX_PARCEL_BYTES);
        let fits = |parcel: &&Vec<u8>| {
            let had_room = room > 0;
            room = room.saturating_sub(parcel.len());
            had_room
        };
        Report {
            format: FORMAT,
            from: zone.index,
            tick: self.tick(),
            received: channel.received,
            parcels_before: channel.acknowledged,
            parcels: channel.outbox.iter().take_while(fits).cloned().collect(),
            factions: self.rules.factions.names().to_vec(),
            looks: Vec::new(),
            enemies: Vec::new(),
            avatars: Vec::new(),
            surroundings: Vec::new(),
        }
    }

    fn add_ghosts(&self, report: &mut Report, band: &Band) {
        let SimState { world, enemies, .. } = &self.state;
        let takes_turns = self.settings.rate.ticks(1.0).0 >= TURNS_FROM_HZ;
        let is_due = |row: &&usize| {
            let body = &enemies.columns.bodies[**row];
            let has_turn = !takes_turns || (body.id.get() + world.tick.0).is_multiple_of(2);
            has_turn && band.holds_enemy(body.at) && band.summons.binary_search(row).is_err()
        };
        let rows =
            band.summons.iter().chain(self.scratch.near_border.iter().filter(is_due)).copied();
        let avatars = world.avatars.iter().filter(|one| {
            (band.has_director || band.wide.contains(one.at.truncate())) && !world.is_ghost(one.id)
        });
        self.add_creatures(report, rows, avatars);
        let ids =
            report.avatars.iter().map(|one| one.id).chain(report.enemies.iter().map(|one| one.id));
        let surroundings = self.surroundings(band, ids.collect());
        report.surroundings = rmp_serde::to_vec_named(&surroundings).expect("it is plain data");
    }

    pub(super) fn add_creatures<'a>(
        &self,
        report: &mut Report,
        rows: impl Iterator<Item = usize>,
        avatars: impl Iterator<Item = &'a Avatar>,
    ) {
        let (columns, rules, mut looks) = (&self.state.enemies.columns, &self.rules, Vec::new());
        // Each enemy's origin is far from the cache.
        let has_summons = self.state.world.roster.summoned() > 0;
        report.enemies.extend(rows.take(MAX_ENEMIES).map(|row| {
            let (body, look) =
                (&columns.bodies[row], (columns.bodies[row].archetype, columns.minds[row].state));
            let known = looks.iter().position(|known| *known == look);
            let centimetres = |metres: f32| (metres * 100.0 + 0.5_f32.copysign(metres)) as i32;
            EnemyGhost {
                id: body.id,
                look: known.unwrap_or_else(|| (looks.push(look), looks.len() - 1).1) as u16,
                faction: body.faction,
                at: body.position().to_array().map(centimetres),
                velocity: body.velocity.to_array().map(|part| (part * 100.0) as i16),
                speed: (body.speed * 100.0) as u16,
                heading: body.facing.extend(body.climb).to_array().map(|part| (part * 127.0) as i8),
                health: body.health,
                intent: body.intent,
                target: columns.memories[row].target,
                summoner: has_summons.then(|| columns.characters[row].origin.summoner).flatten(),
                is_ordered: body.life == Life::Ordered,
                scales: Some(body.scales).filter(|scales| *scales != Scales::default()),
            }
        }));
        report.looks.extend(looks.into_iter().map(|(archetype, state)| {
            let path = rules.brains[archetype.index()].machine.state(state).path;
            [rules.stats[archetype.index()].name, path]
                .map(|name| rules.names.get(name).to_string())
        }));
        report.avatars.extend(avatars.take(4 * MAX_OF_A_KIND).map(|avatar| AvatarGhost {
            id: avatar.id,
            faction: avatar.faction,
            at: avatar.at,
            velocity: avatar.track.velocity,
            rising: avatar.rising,
            facing_deg: avatar.facing_deg,
            speed: avatar.speed,
            crouching: avatar.crouching,
            health: avatar.health.map(|health| [health.now, health.max]),
            scales: avatar.scales,
            stunned_for: avatar.stunned_for,
            class: avatar.class,
            controls: avatar.is_player().then(|| (avatar.last_input(), avatar.dash())),
            is_viewer: is_viewer(avatar),
        }));
    }

    /// The names and the statuses of some entities, and nothing else.
    pub(super) fn details(&self, ids: &[EntityId]) -> Surroundings {
        let world = &self.state.world;
        let name = |&id: &EntityId| Some((id, world.directory.name(id)?.to_string()));
        let statuses = |&id: &EntityId| {
            world.encounter.statuses.of(id).iter().map(move |one| (id, one.status, one.stacks))
        };
        Surroundings {
            names: ids.iter().filter_map(name).take(4 * MAX_OF_A_KIND).collect(),
            statuses: ids.iter().flat_map(statuses).take(8 * MAX_OF_A_KIND).collect(),
            ..Surroundings::default()
        }
    }

    fn surroundings(&self, band: &Band, mut ids: Vec<EntityId>) -> Surroundings {
        let world = &self.state.world;
        let scenery = world.tick.0.is_multiple_of(SCENERY_EVERY).then(|| self.scenery(band));
        ids.extend(scenery.iter().flat_map(Scenery::things));
        let shots = world
            .components
            .all::<Projectile>()
            .into_iter()
            .filter(|(_, shot)| band.is_seen(shot.at.truncate()));
        let shot = |(id, shot): (EntityId, Projectile)| -> (_, _, _, Vec3) {
            (id, self.rules.names.get(shot.slot).to_string(), shot.at, shot.direction * shot.speed)
        };
        let theirs = band.narrow.grown(ZoneGrid::MARGIN - self.narrow_m());
        let stimuli = world.stimuli.iter().filter(|stimulus| {
            let (centre, radius) = stimulus.extent();
            theirs.meets(Area::around(centre, radius))
        });
        Surroundings {
            shots: shots.map(shot).take(MAX_OF_A_KIND).collect(),
            stimuli: stimuli.take(MAX_OF_A_KIND).copied().collect(),
            scenery,
            ..self.details(&ids)
        }
    }

    fn scenery(&self, band: &Band) -> Scenery {
        let (world, map) = (&self.state.world, self.map());
        let Some(zone) = &world.zone else { return Scenery::default() };
        let is_near =
            |id, at, reach| band.wide.meets(Area::around(at, reach)) && !world.is_ghost(id);
        let props = world
            .props
            .iter()
            .filter(|(id, prop)| is_near(*id, prop.at, prop.sides().max_element()));
        let wards = world
            .wards
            .iter()
            .filter(|(id, ward)| is_near(*id, ward.centre.truncate(), ward.radius));
        let fires = world.fires.sources().filter(|(key, fire)| {
            band.wide.meets(fire.area) && !zone.ghost_fires.contains_key(key)
        });
        let embers = world.fires.embers().filter(|&(cell, _)| {
            band.wide.contains(map.centre(cell)) && zone.holds(map.centre(cell))
        });
        Scenery {
            props: props.map(|(id, prop)| (id, *prop)).take(2 * MAX_OF_A_KIND).collect(),
            wards: wards
                .map(|(id, ward)| (id, Ward { left: None, ..*ward }))
                .take(MAX_OF_A_KIND)
                .collect(),
            fires: fires
                .map(|(key, fire)| (key, Fire { wander: None, left: None, ..fire.clone() }))
                .take(MAX_OF_A_KIND)
                .collect(),
            embers: embers.take(MAX_EMBERS).collect(),
        }
    }
}
