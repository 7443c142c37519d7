//! What a world starts with: `[[prop]]`, `[[ward]]`, `[[fire]]`, `[[target]]` and `[[spawn]]`.

use throng_protocol::command::{Count, PutFire, PutProp, PutTarget, PutWard, Seconds, Spawn};
use throng_protocol::{Area, Command, DoorState, Heights, Position};

use crate::base::keys::kind::*;
use crate::base::keys::{Diagnostic, Params, Reader, Span, Table};
use crate::state::avatar::MAX_AVATARS;
use crate::state::hazard::{Fires, Props, Wards};

const MAX_SPAWN_ENTRIES: usize = 200_000;
/// In a route.
pub(crate) const MAX_WAYPOINTS: usize = 1024;

/// One entry. Most are commands, and are checked as any command is.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "nearly every entry is of the large kind")]
pub(crate) enum Setup {
    Command(Command),
    /// Fires with a `size`, each as the command says apart from its place.
    Fires {
        like: PutFire,
        size: f32,
        wanderers: Wanderers,
    },
    /// Targets that the world moves, each as the command says apart from its place.
    Targets {
        like: PutTarget,
        wanderers: Wanderers,
    },
}

/// Several of a thing, scattered and wandering.
#[derive(Clone, Debug)]
pub(crate) struct Wanderers {
    pub count: u32,
    pub speed: f32,
    pub area: Option<Area>,
    /// The floors on which they start, if not all.
    pub z: Option<Heights>,
    /// Whether the name in the command is theirs. Only one alone can have a name.
    pub named: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct SetupEntry {
    pub setup: Setup,
    span: Span,
    keys: Vec<(String, Span)>,
}

impl SetupEntry {
    /// `table` is where it is written.
    pub fn new(setup: Setup, table: &Params) -> SetupEntry {
        SetupEntry { setup, span: table.span, keys: table.spans() }
    }

    /// The place of a key's value, or else of the entry.
    pub fn span_of(&self, key: &str) -> Span {
        self.keys.iter().find(|(known, _)| known == key).map_or(self.span, |&(_, span)| span)
    }
}

type Read = fn(&mut Params, String) -> Option<Setup>;

/// Each key, its reader, its limit and its meaning, in the order in which they are set up.
const SORTS: [(&str, Read, usize, &str); 5] = [
    (
        "prop",
        read_prop,
        Props::MAX,
        "Crates, rubble and doors, which block movement and shots, give cover, and can burn or break.",
    ),
    ("ward", read_ward, Wards::MAX, "Spheres that enemies shun."),
    (
        "fire",
        read_fire,
        Fires::MAX,
        "Fires: one on an `area`, or `count` of a `size` that may wander.",
    ),
    (
        "target",
        read_target,
        MAX_AVATARS,
        "Scripted targets: one `at` a place, or `count` that may wander.",
    ),
    (
        "spawn",
        read_spawn,
        MAX_SPAWN_ENTRIES,
        "Enemies: `at` a point, in an `area`, or with `count` alone anywhere.",
    ),
];

pub(super) fn read(params: &mut Params) -> Vec<SetupEntry> {
    let mut entries = Vec::new();
    for (key, read, max, doc) in SORTS {
        let mut number = 0;
        let read_all = params.tables(key, max, doc, |entry| {
            number += 1;
            read_entry(read, entry, format!("{key} {number}"))
        });
        entries.extend(read_all.into_iter().flatten());
    }
    entries
}

/// An entry that an object in a level stands for. It may have properties of the game's own.
pub(super) fn read_drawn(
    sort: &str,
    table: &Table,
    span: Span,
    unnamed: String,
    reader: &Reader,
) -> Option<SetupEntry> {
    let &(_, read, ..) = SORTS.iter().find(|(key, ..)| *key == sort)?;
    reader.table(table, span, |entry| {
        entry.tolerate_others();
        read_entry(read, entry, unnamed)
    })
}

fn read_entry(read: Read, entry: &mut Params, unnamed: String) -> Option<SetupEntry> {
    // A key that could not be read would make the entry's other keys look wrong too.
    let errors = entry.reader.error_count();
    let setup = read(entry, unnamed).filter(|_| errors == entry.reader.error_count())?;
    Some(SetupEntry::new(setup, entry))
}

fn read_name(entry: &mut Params) -> Option<String> {
    entry.maybe("name", Name, "What commands and outputs call it.")
}

fn read_time(entry: &mut Params) -> Option<Seconds> {
    let ticks = entry.maybe("for", Duration, "How long it lasts; for ever by default.")?;
    Some(Seconds(entry.reader.rate.seconds(ticks)))
}

fn read_facing(entry: &mut Params) -> Option<f32> {
    entry.maybe("facing_deg", Number(-1e6..=1e6), "Where it faces: 0 is +x and 90 is +y.")
}

/// The floors that an entry's area takes in.
pub(super) fn read_floors(entry: &mut Params) -> Option<Heights> {
    entry.maybe("z", Floors, "3D: the floor of `area`, as a height or as `[lowest, highest]`.")
}

pub(crate) fn needs_a_place() -> Diagnostic {
    Diagnostic::new("a spawn needs a place").help("give `at`, `area` or `count`")
}

fn read_spawn(entry: &mut Params, _: String) -> Option<Setup> {
    let mut spawn = Spawn::new(entry.need("archetype", Text, "What they are.").unwrap_or_default());
    spawn.name = read_name(entry);
    spawn.at = entry.maybe("at", Place, "Where they stand.");
    spawn.area = entry.maybe("area", Rectangle, "Where they are scattered.");
    spawn.z = read_floors(entry);
    spawn.count = entry.maybe("count", Whole(0..=u32::MAX), "How many; 1 by default.").map(Count);
    spawn.facing_deg = read_facing(entry);
    spawn.route =
        Some(entry.list("route", Place, MAX_WAYPOINTS, "The waypoints that they patrol."));
    spawn.faction = entry.maybe("faction", Text, "Their side, in place of the archetype's.");
    spawn.pack = entry.maybe(
        "pack",
        Name,
        "The name of the pack that they join. By default they are a pack of their own.",
    );
    spawn.health = entry.maybe(
        "health",
        Number(0.001..=1e9),
        "What they start with, if that is less than their whole health.",
    );
    spawn.tags = Some(entry.list("tags", Name, 64, "Tags, besides those of their archetype."));
    let data =
        entry.raw("data", "Any value of the game's own. It comes back in their events.", || {
            serde_json::json!({})
        });
    spawn.data = data.map(|node| node.value.to_json());
    if !["at", "area", "count"].iter().any(|key| entry.has(key)) {
        entry.lack(&["at", "area", "count"], needs_a_place());
    }
    Some(Setup::Command(spawn.into()))
}

fn read_prop(entry: &mut Params, unnamed: String) -> Option<Setup> {
    let at = entry.need("at", Place, "Its middle.").unwrap_or([0.0; 2].into());
    let mut prop = PutProp::new(read_name(entry).unwrap_or(unnamed), at);
    prop.size = entry.maybe("size", Distance, "The length of its side; one cell by default.");
    prop.depth = entry.maybe("depth", Distance, "Its length along y, if that is not `size`.");
    prop.health = entry.maybe("health", Number(0.001..=1e9), "With health, it can be broken.");
    prop.faction =
        entry.maybe("faction", Text, "The side that it belongs to, which does not break it.");
    let doors = DoorState::ALL.map(|door| (door.name(), door));
    prop.door = entry.maybe("door", OneOf(&doors), "It is a door, and this is how it stands.");
    prop.height = entry.maybe("height", Distance, "2 m by default.");
    prop.flammable =
        entry.maybe("flammable", Flag, "Whether fire takes hold of it; true by default.");
    Some(Setup::Command(prop.into()))
}

fn read_ward(entry: &mut Params, unnamed: String) -> Option<Setup> {
    let at = entry.need("at", Place, "Its centre.").unwrap_or([0.0; 2].into());
    let radius = entry.need("radius", Distance, "Its radius.").unwrap_or_default();
    let mut ward = PutWard::new(read_name(entry).unwrap_or(unnamed), at, radius);
    ward.r#for = read_time(entry);
    Some(Setup::Command(ward.into()))
}

fn read_roamers(entry: &mut Params, max: usize) -> Wanderers {
    let wanderers = Wanderers {
        count: entry.or("count", Whole(0..=max as u32), 1, "How many."),
        speed: entry.or("speed", SPEED, 0, "How fast they wander, in metres a second."),
        area: entry.maybe(
            "area",
            Rectangle,
            "Where it is, or where they start; anywhere by default.",
        ),
        z: read_floors(entry),
        named: entry.has("name"),
    };
    if wanderers.named && wanderers.count != 1 {
        entry.refuse("name", "only one alone can have a name");
    }
    wanderers
}

fn read_fire(entry: &mut Params, unnamed: String) -> Option<Setup> {
    let wanderers = read_roamers(entry, Fires::MAX);
    let size = entry.maybe(
        "size",
        Length(0.0..=1000.0),
        "The side of each, which makes `area` where they start.",
    );
    let mut like = PutFire::new(
        read_name(entry).unwrap_or(unnamed),
        wanderers.area.unwrap_or([0.0; 4].into()),
    );
    like.z = wanderers.z;
    like.cost = entry.maybe(
        "cost",
        Number(1.0..=10_000.0),
        "How many times dearer a burning cell is to a planner; 10 by default.",
    );
    like.damage_per_s =
        entry.maybe("damage_per_s", AMOUNT, "The harm to whoever stands in it; 10 by default.");
    like.r#for = read_time(entry);
    like.spreads =
        entry.maybe("spreads", Flag, "Whether it spreads over flammable ground and props.");
    if size.is_none() && (!entry.has("area") || entry.has("count") || entry.has("speed")) {
        entry.refuse("size", "a fire has an `area` alone, or else a `size`");
    }
    Some(match size {
        Some(size) => Setup::Fires { like, size, wanderers },
        None => Setup::Command(like.into()),
    })
}

fn read_target(entry: &mut Params, unnamed: String) -> Option<Setup> {
    let mut wanderers = read_roamers(entry, MAX_AVATARS);
    let at: Option<Position> = entry.maybe("at", Place, "Where it stands, or starts.");
    let mut like =
        PutTarget::new(read_name(entry).unwrap_or(unnamed), at.unwrap_or([0.0; 2].into()));
    like.facing_deg = read_facing(entry);
    like.health = entry.maybe(
        "health",
        Number(0.001..=1e9),
        "Without it, it cannot die. One that wanders respawns as a player does.",
    );
    like.crouch = entry.maybe("crouch", Flag, "Whether it crouches.");
    like.faction = entry.maybe("faction", Text, "Its side; that of the players by default.");
    if at.is_some() && wanderers.area.is_some() {
        entry.refuse("area", "give `at` or `area`, not both");
    }
    if at.is_some() && wanderers.z.is_some() {
        entry.refuse("z", "give the height in `at`, as [x, y, z]");
    }
    wanderers.area = wanderers.area.or(at.map(|at| Area::around(at.xy, 0.0)));
    wanderers.z = wanderers.z.or(at.and_then(|at| at.z).map(Heights::At));
    let single = at.is_some() && wanderers.count == 1 && wanderers.speed == 0.0;
    Some(if single { Setup::Command(like.into()) } else { Setup::Targets { like, wanderers } })
}
