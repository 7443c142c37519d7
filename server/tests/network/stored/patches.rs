//! Edits of a stored world, `check --data-dir`, `backup` and `repair`.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::json;
use throng_server::{Options, Server};
use throng_sim::World;

use super::{GUARDS, Scratch};
use crate::program::throng;
use crate::rig::{Rig, hall};

/// A world file, in the terms that an edit changes.
#[derive(Default)]
struct Design {
    width: usize,
    pillars: Vec<usize>,
    /// The x of each named spawn.
    spawns: BTreeMap<String, usize>,
    settings: BTreeMap<&'static str, String>,
    /// How many times the archetype of those spawns has been renamed.
    renamings: usize,
}

impl Design {
    fn edit(&mut self, random: &mut Rng) {
        let (name, x) = (format!("g{}", random.u8(..6)), random.usize(2..20));
        let settings = [
            ("tick_rate", [20, 30]),
            ("seed", [1, 2]),
            ("player.health", [100, 250]),
            ("net.view_radius", [24, 40]),
            ("nav.nodes_per_tick", [5000, 50_000]),
        ];
        match random.u8(..7) {
            0 => self.width = random.usize(24..60),
            1 => self.pillars = Vec::from_iter((0..5).map(|_| random.usize(..24))),
            2 | 3 => drop(self.spawns.insert(name, x)),
            4 => drop(self.spawns.remove(&name)),
            5 => self.renamings += 1,
            _ => {
                let (key, values) = random.choice(settings).unwrap();
                self.settings.insert(key, values[random.usize(..2)].to_string());
            }
        }
    }

    fn world(&self) -> World {
        let cell = |x| if self.pillars.contains(&x) { '#' } else { '.' };
        let mut rows = vec![".".repeat(self.width); 9];
        rows[3..8].fill((0..self.width).map(cell).collect());
        let archetype = format!("sentry{}", self.renamings);
        let mut text = format!("map.rows = {rows:?}\narchetype.{archetype}.extends = 'guard'\n");
        text.extend(self.settings.iter().map(|(key, value)| format!("{key} = {value}\n")));
        text.extend(
            (0..self.renamings).map(|old| format!("renamed.sentry{old} = '{archetype}'\n")),
        );
        text += "[[spawn]]\narchetype = 'guard'\ncount = 8\n";
        text.extend(self.spawns.iter().map(|(name, x)| {
            format!("[[spawn]]\narchetype = '{archetype}'\nname = '{name}'\nat = [{x}.5, 1.5]\n")
        }));
        World::from_toml(&text).unwrap_or_else(|problems| panic!("{problems}"))
    }
}

/// The name of each living enemy, by its id. None may be in a wall.
async fn living(rig: &Rig) -> BTreeMap<u64, Option<String>> {
    let census = rig.server.query(|sim| {
        let terrain = sim.frame(&[]).terrain;
        let living = sim.states().into_iter().filter(|enemy| enemy.health > 0.0);
        Vec::from_iter(
            living.map(|enemy| (terrain.tile(terrain.cell_at(enemy.at.xy)).is_walkable(), enemy)),
        )
    });
    let entry = |(is_free, enemy): (bool, throng_sim::EnemyState)| {
        assert!(is_free, "{enemy:?}");
        (enemy.who.get(), enemy.name.map(|name| name.to_string()))
    };
    census.await.unwrap().into_iter().map(entry).collect()
}

#[tokio::test]
async fn seeded_edits_between_crashes_always_start_lose_nobody_and_replay() {
    for seed in 0..10 {
        let (mut random, mut folder) = (Rng::with_seed(seed), Scratch::new());
        let mut design = Design { width: 40, ..Design::default() };
        let (mut expected, mut placed) = (BTreeMap::<u64, Option<String>>::new(), BTreeMap::new());
        for round in 0..7 {
            (0..3).for_each(|_| design.edit(&mut random));
            let mut options = Options::on_free_ports();
            (options.paused, options.threads) = (true, Some(1.try_into().unwrap()));
            (options.storage.data_dir, options.storage.snapshot_s) =
                (Some(folder.path("").into()), 1);
            let rig = Rig { server: Server::start(&design.world(), options).unwrap() };

            expected.retain(|_, name| {
                name.as_ref().is_none_or(|name| design.spawns.contains_key(name))
            });
            let (kept, new): (BTreeMap<_, _>, BTreeMap<_, _>) =
                living(&rig).await.into_iter().partition(|(id, _)| expected.contains_key(id));
            assert_eq!(kept, expected, "seed {seed}, round {round}");
            let mut added = Vec::from_iter(
                design.spawns.keys().filter(|name| !placed.contains_key(*name)).cloned().map(Some),
            );
            added.splice(..0, vec![None; if round == 0 { 8 } else { 0 }]);
            assert_eq!(Vec::from_iter(new.into_values()), added, "seed {seed}, round {round}");

            let victim = random.choice(living(&rig).await.into_keys()).unwrap();
            rig.apply(json!({ "cmd": "damage", "who": victim, "amount": 1000 })).await;
            rig.run(random.u32(1..50)).await;
            rig.settle().await;
            (expected, placed) = (living(&rig).await, design.spawns.clone());
            let crashed = folder.copy();
            drop(rig);
            folder = crashed;
        }
        let (code, report, errors) = throng(&["replay", &folder.path("")]);
        assert_eq!(code, Some(0), "seed {seed}: {report}{errors}");
    }
}

#[tokio::test]
async fn check_says_what_a_restart_would_do_and_a_live_backup_resumes() {
    let (data, other) = (Scratch::new(), Scratch::new());
    let rig = data.serve(GUARDS);
    rig.run(40).await;
    let stored = rig.settle().await;
    assert_eq!(throng(&["backup", &data.path(""), &other.path("backup")]).0, Some(0));
    assert_eq!(
        Scratch::holding(super::files_in(other.path("backup").as_ref()))
            .serve(GUARDS)
            .settle()
            .await,
        stored
    );

    let (data, edited) = (data.copy(), hall(&GUARDS.replace("count = 20", "count = 23")));
    let (before, world) = (data.files(), other.write("world.toml", edited));
    let (_, report, errors) = throng(&["check", &world, "--data-dir", &data.path("")]);
    assert!(report.contains("3 entities appear"), "{report}{errors}");
    assert!(data.files() == before);
}

#[tokio::test]
async fn repair_says_what_is_lost_before_it_cuts_a_damaged_journal() {
    let live = Scratch::new();
    let rig = live.serve(GUARDS);
    for _ in 0..8 {
        rig.run(2).await;
        rig.apply(json!({ "cmd": "damage", "who": "gate", "amount": 1 })).await;
    }
    let data = live.copy();
    let journal = data.files().into_keys().rfind(|name| name.ends_with(".journal")).unwrap();
    data.edit(&journal, |bytes| {
        let middle = bytes.len() / 2;
        bytes[middle] ^= 0xff;
    });
    assert!(data.refusal(GUARDS).contains("throng repair"));

    assert_eq!(throng(&["backup", &data.path(""), &live.path("backup")]).0, Some(1));

    let before = data.files();
    let (code, report, _) = throng(&["repair", &data.path("")]);
    assert!(
        code == Some(1) && report.contains("batches of commands") && data.files() == before,
        "{report}"
    );
    assert_eq!(throng(&["repair", &data.path(""), "--yes"]).0, Some(0));
    assert!((1..16).contains(&data.serve(GUARDS).settle().await.0));
}
