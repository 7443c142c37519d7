//! The world of each workload.

use std::io;
use std::path::{Path, PathBuf};

use throng_sim::{Disk, Loader, World};

use super::options::{BenchOptions, WorkloadName};

/// Of a generated city that holds a workload at its usual size.
const CITY_SIDE: f64 = 512.0;
const REALM_SIDE: f64 = 4096.0;
const STOREYS: u32 = 3;

/// Each archetype's part of the realm, in thousandths.
const REALM_MIX: [(&str, u32); 12] = [
    ("guard", 250),
    ("goblin", 200),
    ("zombie", 150),
    ("spider", 100),
    ("swarm_spider", 100),
    ("skeleton_mage", 50),
    ("sentry", 50),
    ("rogue", 40),
    ("sniper", 20),
    ("cleric", 20),
    ("fish", 19),
    ("boss", 1),
];

/// Every blow has a shape and leaves a status, every chaser counts a group, and one in twenty has
/// an aura.
const BATTLE: &str = "
    status.inspired.scale = { damage = '125%', speed = '110%' }
    status.bleeding = { for = '3s', stacks = 5, damage_per_s = 1 }
    status.bold = { for = '4s', scale.harm = '80%' }
    group.comrades = { of = 'allies', within = 3 }
    archetype.captain = { extends = 'soldier', aura = { status = 'inspired', who = { of = 'allies', within = 4 } } }

    [archetype.soldier]
    extends = 'guard'
    machine = 'soldier'
    slots.attack = { do = 'melee', shape = { cone = [3, 90] }, on_hit = { cmd = 'apply', status = 'bleeding', who = 'victim' } }

    [machine.soldier]
    extends = 'guard'
    state.alert.initial = 'chase'
    state.alert.go = [
        { if = 'not sees', to = 'search' },
        { if = 'count(comrades) >= 3', cooldown = '10s', then = { cmd = 'apply', status = 'bold' } },
    ]
";

#[derive(Clone)]
pub struct Workload {
    pub name: WorkloadName,
    pub enemies: u32,
    /// Ticks that run first and are left out of the percentiles, and then those that count.
    pub warm_up: u32,
    pub ticks: u32,
    pub map: Option<PathBuf>,
    /// Of its usual number of enemies. The map, the targets and the fires follow.
    pub scale: f64,
    pub piled: bool,
    pub watched: bool,
    /// How many zones are side by side, and one below another.
    across: u32,
    /// If only one of those has anything in it: its row and its column.
    sole: Option<u32>,
}

impl Workload {
    pub fn new(name: WorkloadName, plan: &BenchOptions) -> Workload {
        let (usual, warm_up, ticks) = match name {
            WorkloadName::Commute | WorkloadName::Inferno => (10_000, 300, 1500),
            WorkloadName::Siege
            | WorkloadName::Growth
            | WorkloadName::Storeys
            | WorkloadName::Zones
            | WorkloadName::Districts
            | WorkloadName::Battle => (100_000, 300, 900),
            WorkloadName::Realm => (1_000_000, 150, 600),
            WorkloadName::Pile | WorkloadName::Crowds => (10_000, 0, 300),
        };
        let enemies = plan.enemies.unwrap_or(usual);
        Workload {
            name,
            enemies,
            warm_up: plan.ticks.map_or(warm_up, |ticks| ticks.min(warm_up)),
            ticks: plan.ticks.unwrap_or(ticks),
            map: plan.map.clone().filter(|_| {
                !matches!(
                    name,
                    WorkloadName::Realm
                        | WorkloadName::Growth
                        | WorkloadName::Storeys
                        | WorkloadName::Zones
                        | WorkloadName::Districts
                )
            }),
            scale: f64::from(enemies) / f64::from(usual),
            watched: plan.watched,
            across: 1,
            sole: None,
            piled: name == WorkloadName::Pile,
        }
    }

    pub fn spread_out(self) -> Workload {
        Workload { piled: false, ..self }
    }

    /// A world in which each zone is as large as this one.
    pub fn in_zones(&self, across: u32) -> Workload {
        let count = across * across;
        Workload {
            enemies: self.enemies * count,
            scale: self.scale * f64::from(count),
            across,
            ..self.clone()
        }
    }

    /// This one, as the middle zone of a world that is otherwise empty.
    pub fn amid_zones(&self, across: u32) -> Workload {
        Workload { across, sole: Some(across / 2), ..self.clone() }
    }

    pub fn commutes(&self) -> bool {
        matches!(self.name, WorkloadName::Commute | WorkloadName::Inferno)
    }

    pub fn storeys(&self) -> u32 {
        if matches!(self.name, WorkloadName::Storeys | WorkloadName::Districts) {
            STOREYS
        } else {
            1
        }
    }

    pub fn load(&self) -> anyhow::Result<World> {
        Ok(World::load(Path::new(WORLD_FILE), &Files(self.text()))?)
    }

    fn text(&self) -> String {
        let side = if self.name == WorkloadName::Realm { REALM_SIDE } else { CITY_SIDE };
        let storeys = self.storeys();
        let side = (side * (self.scale / f64::from(storeys)).sqrt()).round().max(64.0);
        let area = self
            .sole
            .map(|place| [place, place, place + 1, place + 1].map(|at| f64::from(at) * side));
        let (side, within) = match area {
            Some(area) => (side * f64::from(self.across), format!("area = {area:?}")),
            None => (side, String::new()),
        };
        let comma = if within.is_empty() { "" } else { ", " };
        let map = match &self.map {
            Some(path) => format!("map.file = {}", serde_json::Value::from(path.to_string_lossy())),
            None => {
                format!("map.generate = {{ kind = 'city', width = {side}, storeys = {storeys} }}")
            }
        };
        let scaled = |usual: f64| (usual * self.scale).ceil();
        let (targets, fires) = (scaled(500.0), scaled(200.0));
        let roamers = format!(
            "target = [{{ count = {targets}, speed = 3{comma}{within} }}]\nfire = [{{ count = {fires}, size = 4, speed = 1.5{comma}{within} }}]"
        );
        let spawn = |archetype: &str, count: u64| {
            format!("[[spawn]]\narchetype = '{archetype}'\ncount = {count}\n{within}\n")
        };
        let body = match self.name {
            WorkloadName::Commute | WorkloadName::Inferno => {
                "archetype.commuter = { extends = 'guard', speed.run = 3.5 }".into()
            }
            WorkloadName::Pile | WorkloadName::Crowds => String::new(),
            WorkloadName::Siege
            | WorkloadName::Growth
            | WorkloadName::Storeys
            | WorkloadName::Zones
            | WorkloadName::Districts => {
                format!("{roamers}\n{}", spawn("guard", self.enemies.into()))
            }
            WorkloadName::Battle => {
                let captains = u64::from(self.enemies / 20);
                let soldiers = spawn("soldier", u64::from(self.enemies) - captains);
                format!("{roamers}\n{BATTLE}\n{soldiers}{}", spawn("captain", captains))
            }
            WorkloadName::Realm => {
                let share = |(archetype, part): (&str, u32)| {
                    spawn(archetype, u64::from(self.enemies) * u64::from(part) / 1000)
                };
                format!("sim.lod = true\n{roamers}\n{}", REALM_MIX.map(share).concat())
            }
        };
        let zones = Some(self.across)
            .filter(|&across| across > 1)
            .map(|across| format!("zones = {{ columns = {across}, rows = {across} }}"));
        format!("seed = 1\n{map}\n{}\n{body}", zones.unwrap_or_default())
    }
}

const WORLD_FILE: &str = "bench.toml";

/// The workload's own text, and any map from the disk.
struct Files(String);

impl Loader for Files {
    fn read(&self, path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
        if path == Path::new(WORLD_FILE) {
            Ok(self.0.clone().into())
        } else {
            Disk.read(path, max_bytes)
        }
    }
}
