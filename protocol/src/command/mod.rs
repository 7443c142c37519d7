//! Every change that can be asked of a world.
//!
//! Each command is a struct. `new` takes the fields that it needs, the others start as `None`, and
//! `into` makes a [`Command`]:
//!
//! ```
//! use throng_protocol::{Command, command::Damage};
//!
//! let mut blow = Damage::new("gate", 25.0);
//! blow.from = Some("hero".into());
//! let read = serde_json::from_str(r#"{"cmd":"damage","who":"gate","amount":25,"from":"hero"}"#)?;
//! assert_eq!(Command::from(blow), read);
//! # Ok::<(), serde_json::Error>(())
//! ```

mod values;

use std::collections::BTreeMap;

use serde_json::Value;

pub use crate::vocabulary::ReadError;
pub use values::{Count, DamageKind, FactValue, Seconds};

use crate::vocabulary::vocabulary;
use crate::{Area, DoorState, EntityId, Ground, Heights, Input, Position, Who};

vocabulary! {
    /// A change to a world. In JSON it is an object whose `cmd` names the variant.
    Command: "cmd", "command";

    /// Adds enemies: at a point, in an area, or with `count` alone anywhere that they can stand.
    "spawn" => Spawn {
        /// What they are.
        archetype: String;
        /// What commands and outputs call it. Only a single enemy can have one.
        name: String,
        /// Where they stand.
        at: Position,
        /// Where they are scattered.
        area: Area,
        /// The floors over which they are scattered; by default all that are not cut off.
        z: Heights,
        /// How many; 1 by default.
        count: Count,
        /// Where they face; by default +x at a point, and anywhere when scattered.
        facing_deg: f32,
        /// The waypoints that they patrol.
        route: Vec<Position>,
        /// Their faction, in place of the archetype's.
        faction: String,
        /// In place of `at`: round where this one is.
        near: Who,
        /// With `at` or `near`: they are scattered up to this far from there, where a path leads
        /// there. With `near` it is 3 by default.
        within: f32,
        /// With `within`: they are no nearer than this.
        beyond: f32,
        /// Only where no player or target could see them. Any for which there is no such place are
        /// left out.
        unseen: bool,
        /// The name of the pack that they join. By default they are a pack of their own.
        pack: String,
        /// Their summoner.
        from: Who,
        /// What they start with, if that is less than their whole health.
        health: f32,
        /// Tags, besides those of their archetype.
        tags: Vec<String>,
        /// Any JSON of the game's own. It comes back in their events.
        data: Value,
    }
    /// Removes an enemy, a target, a player, a prop or a ward.
    "despawn" => Despawn {
        /// Which one.
        who: Who;
    }
    /// Creates or moves a target that the host drives.
    "put_target" => PutTarget {
        /// What it is called.
        name: String,
        /// Where it stands.
        at: Position;
        /// Where it faces.
        facing_deg: f32,
        /// Its health. A target that was never given one cannot die.
        health: f32,
        /// Whether it crouches.
        crouch: bool,
        /// Its faction; that of the players by default.
        faction: String,
    }
    /// Takes health away.
    "damage" => Damage {
        /// From whom.
        who: Who,
        /// How much.
        amount: f32;
        /// The attacker.
        from: Who,
        /// How it was dealt; melee by default when there is an attacker.
        kind: DamageKind,
    }
    /// Gives health to the living.
    "heal" => Heal {
        /// To whom.
        who: Who,
        /// How much.
        amount: f32;
        /// The healer.
        from: Who,
        /// Accepted, as for `damage`; it changes nothing.
        kind: DamageKind,
    }
    /// Makes a sound.
    "noise" => Noise {
        /// Where.
        at: Position,
        /// How far it carries.
        radius: f32;
    }
    /// Launches a projectile.
    "shoot" => Shoot {
        /// The target or player that shoots.
        from: Who,
        /// The point at which it aims.
        toward: Position;
        /// In place of the damage of the players' shot.
        damage: f32,
        /// In place of the speed of the players' shot.
        speed: f32,
    }
    /// Lights or moves a fire.
    "put_fire" => PutFire {
        /// What it is called.
        name: String,
        /// It covers the cells whose centres are in here.
        area: Area;
        /// The floors that burn; all by default.
        z: Heights,
        /// How many times dearer a burning cell is to a planner; 10 by default.
        cost: f32,
        /// The harm to whoever stands in it; 10 by default.
        damage_per_s: f32,
        /// How long it burns; until it is doused by default.
        r#for: Seconds,
        /// Whether it spreads over flammable ground and props.
        spreads: bool,
    }
    /// Puts a fire out, with all that has spread from it.
    "douse" => Douse {
        /// Which one.
        name: String;
    }
    /// Opens a door or drops a wall.
    "set_cells" => SetCells {
        /// It changes the cells whose centres are in here.
        area: Area,
        /// What they become.
        terrain: Ground;
        /// The floors that change; all by default.
        z: Heights,
        /// The height of a low obstacle.
        height: f32,
        /// The depth of water.
        depth: f32,
    }
    /// Opens or shuts an off-mesh link.
    "set_link" => SetLink {
        /// Which one. All that share the name are changed.
        name: String,
        /// Whether it may be used.
        open: bool;
    }
    /// Orders an enemy to a place, in the built-in state `ordered`.
    "move_to" => MoveTo {
        /// Which one.
        who: Who,
        /// Where.
        at: Position;
    }
    /// Creates or moves a prop, which blocks movement and shots and gives cover.
    "put_prop" => PutProp {
        /// What it is called.
        name: String,
        /// Its middle.
        at: Position;
        /// The length of its side; one cell by default.
        size: f32,
        /// Its height; 2 m by default.
        height: f32,
        /// Whether fire takes hold of it; true by default.
        flammable: bool,
        /// Its length along y, if that is not `size`.
        depth: f32,
        /// With health, it can be broken.
        health: f32,
        /// The side that it belongs to, which does not break it.
        faction: String,
        /// It is a door, and this is how it stands.
        door: DoorState,
    }
    /// Creates or moves a ward, a sphere that drives enemies back.
    "put_ward" => PutWard {
        /// What it is called.
        name: String,
        /// Its centre.
        at: Position,
        /// Its radius.
        radius: f32;
        /// How long it lasts; until it is despawned by default.
        r#for: Seconds,
    }
    /// Stops a creature from deciding, attacking and walking for a while.
    "stun" => Stun {
        /// Which one.
        who: Who,
        /// How long.
        r#for: Seconds;
    }
    /// Knocks an enemy or a player along the ground. Walls stop it.
    "push" => Push {
        /// Which one.
        who: Who,
        /// How far, along each axis.
        by: Position;
    }
    /// Makes an enemy take one creature as its target.
    "taunt" => Taunt {
        /// The enemy.
        who: Who,
        /// Its new target.
        from: Who;
        /// How long it ignores all others; 5 s by default.
        r#for: Seconds,
    }
    /// Puts an enemy in a state of its machine, whatever its rules say.
    "force_state" => ForceState {
        /// Which one.
        who: Who,
        /// The state's full path.
        state: String;
    }
    /// Sets a fact that the world declares.
    "set_fact" => SetFact {
        /// Which fact.
        fact: String,
        /// Its new value.
        value: FactValue;
        /// The enemy for which it holds; all of them by default.
        who: Who,
    }
    /// Raises a signal, which rules match with `on`.
    "signal" => Signal {
        /// Which signal.
        signal: String;
        /// The enemy that gets it; all of them by default.
        who: Who,
    }
    /// Adds to a counter that the world declares.
    "add" => Add {
        /// Which counter.
        counter: String;
        /// How much; 1 by default.
        amount: f32,
        /// The enemy whose counter it is, or one of the pack whose it is.
        who: Who,
    }

    /// Puts a status on a creature, or adds to it.
    "apply" => Apply {
        /// On whom.
        who: Who,
        /// Which status.
        status: String;
        /// How many stacks it adds; 1 by default.
        stacks: Count,
        /// In place of the status's own duration.
        r#for: Seconds,
        /// Who is behind the harm that it does.
        from: Who,
    }

    /// Takes a status off a creature.
    "cleanse" => Cleanse {
        /// Off whom.
        who: Who;
        /// Which status; all of them by default.
        status: String,
    }

    /// Raises the event `cue`, for clients to show or play something.
    "cue" => Cue {
        /// Whose event it is. Those who see this one get it.
        who: Who,
        /// What the event is called.
        name: String;
    }

    /// Puts a creature in another place at once.
    "teleport" => Teleport {
        /// Which one.
        who: Who,
        /// Where, or as near to there as it fits.
        at: Position;
    }

    /// Gives an enemy another archetype. It keeps its id and its share of health.
    "become" => Become {
        /// Which one.
        who: Who,
        /// What it becomes.
        archetype: String;
    }

    /// Makes an enemy suspicious of a place, as a call for help does.
    "alert" => Alert {
        /// Which one.
        who: Who,
        /// The place.
        at: Position;
    }

    /// Changes the threat that a creature has in an enemy's table.
    "threat" => Threat {
        /// The enemy.
        who: Who,
        /// The creature.
        from: Who,
        /// The damage that it counts as. Less than 0 lowers it.
        amount: f32;
    }

    /// Opens, shuts or locks a door.
    "set_door" => SetDoor {
        /// A prop that is a door.
        who: Who,
        /// How it then stands.
        door: DoorState;
    }

    /// Adds a player, in one of the spawn areas.
    "join" => Join {
        ;
        /// What it is called.
        name: String,
        /// Where it starts, in place of a spawn area.
        at: Position,
        /// One of the world's classes; its first by default.
        class: String,
    }
    /// Removes a player.
    "leave" => Leave {
        /// Which one.
        who: Who;
    }
    /// Queues one input of a player. One is applied each tick.
    "input" => PlayerInput {
        /// Which player.
        who: Who,
        /// The input's number, from 1. One that is not above the last is ignored.
        seq: u64,
        /// What the player asks for.
        input: Input;
        /// Whom a strike hits, as the server judged it from what the player saw. By default the
        /// world judges it from the present.
        struck: Vec<EntityId>,
        /// For how many ticks its shot has flown already, since the player saw the world that late.
        shot_ticks: u8,
        /// Whom that shot met in those ticks, as the server judged it.
        shot: EntityId,
    }
    /// Replaces the world's archetypes, machines, spawn tables and faction relations.
    "reload" => Reload {
        /// The path of the world file, as a key of `files`.
        world: String,
        /// The text of the world file and of all that it includes, by path.
        files: BTreeMap<String, String>;
    }

    /// Gives a running world a new map, new spawns, new settings and new rules, all at once. It must
    /// be alone in its batch.
    "patch" => Patch {
        /// The path of the world file, as a key of `files`.
        world: String,
        /// Every file that the world is read from, in base64, by path.
        files: BTreeMap<String, String>;
        /// In place of the seed in those files.
        seed: u64,
    }
}

impl Command {
    /// The field that says whom it is about, and its value. Without that one, it comes to nothing.
    #[doc(hidden)]
    pub fn subject(&self) -> Option<(&'static str, &Who)> {
        match self {
            Command::Despawn(Despawn { who, .. })
            | Command::Damage(Damage { who, .. })
            | Command::Heal(Heal { who, .. })
            | Command::MoveTo(MoveTo { who, .. })
            | Command::Stun(Stun { who, .. })
            | Command::Push(Push { who, .. })
            | Command::Taunt(Taunt { who, .. })
            | Command::ForceState(ForceState { who, .. })
            | Command::SetFact(SetFact { who: Some(who), .. })
            | Command::Signal(Signal { who: Some(who), .. })
            | Command::Add(Add { who: Some(who), .. })
            | Command::Apply(Apply { who, .. })
            | Command::Cleanse(Cleanse { who, .. })
            | Command::Cue(Cue { who, .. })
            | Command::Teleport(Teleport { who, .. })
            | Command::Become(Become { who, .. })
            | Command::Alert(Alert { who, .. })
            | Command::Threat(Threat { who, .. })
            | Command::SetDoor(SetDoor { who, .. }) => Some(("who", who)),
            Command::Shoot(Shoot { from, .. }) => Some(("from", from)),
            Command::Spawn(Spawn { near: Some(near), .. }) => Some(("near", near)),
            _ => None,
        }
    }

    /// Whoever is behind it.
    #[doc(hidden)]
    pub fn source(&self) -> Option<&Who> {
        match self {
            Command::Damage(Damage { from, .. })
            | Command::Heal(Heal { from, .. })
            | Command::Apply(Apply { from, .. })
            | Command::Spawn(Spawn { from, .. }) => from.as_ref(),
            Command::Taunt(Taunt { from, .. }) | Command::Threat(Threat { from, .. }) => Some(from),
            _ => None,
        }
    }

    /// The same command about one entity, if it is of those that can act on many.
    #[doc(hidden)]
    pub fn about(&self, id: EntityId) -> Option<Command> {
        let who = Who::Id(id);
        Some(match self {
            Command::Despawn(_) => Despawn { who }.into(),
            Command::Damage(Damage { amount, from, kind, .. }) => {
                Damage { who, amount: *amount, from: from.clone(), kind: kind.clone() }.into()
            }
            Command::Heal(Heal { amount, from, kind, .. }) => {
                Heal { who, amount: *amount, from: from.clone(), kind: kind.clone() }.into()
            }
            Command::Stun(stun) => Stun { who, ..*stun }.into(),
            Command::Push(push) => Push { who, ..*push }.into(),
            Command::Apply(apply) => {
                Apply { who, status: apply.status.clone(), from: apply.from.clone(), ..*apply }
                    .into()
            }
            Command::Cleanse(cleanse) => Cleanse { who, status: cleanse.status.clone() }.into(),
            _ => return None,
        })
    }
}
