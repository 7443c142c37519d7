//! `[player]`.

use throng_protocol::internal::Gait;

use super::abilities::read_abilities;
use super::archetype::read_faction;
use crate::base::keys::Params;
use crate::base::keys::kind::*;
use crate::rules::faction::{Faction, Factions};
use crate::state::avatar::{PlayerRules, Shot, SpawnArea, Strike};

pub(super) fn read_player(player: &mut Params, factions: &Factions) -> PlayerRules {
    let speed = player.or("speed", SPEED, 5, "Metres a second, upright on land.");
    let doc = "An area, or a list of them, where players appear. Anywhere by default.";
    let areas = player.one_or_list("spawn", At(Rectangle), 1024, doc);
    let doc = "3D: the floor of those areas, as a height or as `[lowest, highest]`.";
    let z = player.maybe("spawn_z", Floors, doc);
    if z.is_some() && !player.has("spawn") {
        player.refuse("spawn_z", "`spawn_z` is the floor of `spawn`, so it needs that too");
    }
    let health = player.or("health", Number(0.001..=1e9), 100, "When whole.");
    let (abilities, classes) = read_abilities(player, health, speed);
    PlayerRules {
        abilities,
        classes,
        spawn_areas: areas.into_iter().map(|area| SpawnArea { area, z }).collect(),
        gait: Gait {
            radius: player.or("radius", Length(0.05..=8.0), 0.4, "Of its body."),
            speed,
            crouch_speed: player
                .maybe("crouch_speed", SPEED, "While crouching; half of `speed` by default.")
                .unwrap_or(speed / 2.0),
            swim_speed: player
                .maybe("swim_speed", SPEED, "In water; half of `speed` by default.")
                .unwrap_or(speed / 2.0),
            jump_height: player.or(
                "jump_height",
                Length(0.0..=25.0),
                0.9,
                "How high it jumps. At 0 it cannot.",
            ),
            gravity: player.or(
                "gravity",
                Number(0.1..=200.0),
                20,
                "Metres a second gained in each second of a fall.",
            ),
            tick_s: player.reader.rate.tick_s,
        },
        health,
        faction: read_faction(player, factions, "Its side; `players` by default.")
            .unwrap_or(Faction::PLAYERS),
        respawn: player.or("respawn", Duration, "3s", "How long it lies dead."),
        strike: player.table("melee", "Its melee attack.", |melee| Strike {
            range: melee.or("range", Length(0.0..=64.0), 2, "From centre to centre."),
            cone_deg: melee.or("cone_deg", CONE, 120, "The full angle."),
            damage: melee.or("damage", AMOUNT, 25, "To each victim."),
            cooldown: melee.or("cooldown", Duration, "0.5s", "The least time between two."),
            victims: melee.or(
                "victims",
                Whole(1..=64),
                3,
                "How many it strikes at once, the nearest first.",
            ),
        }),
        shot: player.table("shot", "Its projectile.", |shot| Shot {
            range: shot.or("range", Length(0.0..=1000.0), 30, "How far it flies."),
            speed: shot.or("speed", Number(0.1..=1000.0), 20, "Metres a second."),
            damage: shot.or("damage", AMOUNT, 15, "To its victim."),
            cooldown: shot.or("cooldown", Duration, "0.8s", "The least time between two."),
        }),
    }
}
