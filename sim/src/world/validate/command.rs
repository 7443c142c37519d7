//! What each command needs.

use throng_protocol::command::*;
use throng_protocol::{EntityId, Ground, Position, Who};

use super::free_space::CellEdit;
use super::value::{duration, number};
use super::{BatchValidator, Checked, EntityClass, InField, take_room};
use crate::base::keys::kind::{AMOUNT, MAX_DISTANCE, Unit};
use crate::base::keys::{Diagnostic, check_name, quoted};
use crate::load::world_file::{MAX_WAYPOINTS, needs_a_place};
use crate::rules::machine::Fact;
use crate::state::hazard::{CellRect, Prop, Props, Wards};

/// The greatest height or depth that a cell can hold, in metres.
const MAX_LEVEL: f32 = 25.5;
/// In one `input`.
const MAX_STRUCK: usize = 256;
/// Of one spawn.
const MAX_TAGS: usize = 64;
const MAX_DATA_BYTES: usize = 1024;

fn facing(field: &'static str, degrees: impl Into<Option<f32>>) -> Checked {
    number(field, degrees, -1e6..=1e6)
}

impl<'a> BatchValidator<'a> {
    pub fn check(&mut self, command: &'a Command) -> Checked {
        // What is about one who has gone comes to nothing. The rest of it is judged if it can be.
        let is_idle = command.subject().is_some_and(|(_, who)| self.is_gone(who));
        match command {
            _ if is_idle && command.about(EntityId::FIRST).is_none() => Ok(()),
            Command::Despawn(Despawn { who, .. }) if is_idle || matches!(who, Who::Many(_)) => {
                self.victims(who)
            }
            Command::Patch(_) => Err("a patch must be alone in its batch").in_field("cmd"),
            Command::Spawn(spawn) => self.spawn(spawn),
            Command::Despawn(Despawn { who, .. }) => {
                self.who(who, "", |_| true).in_field("who")?;
                self.remove(who);
                Ok(())
            }
            Command::PutTarget(target) => {
                self.position(
                    self.map.and_then(|map| map.brought_back(target.at)).unwrap_or(target.at),
                )
                .in_field("at")?;
                facing("facing_deg", target.facing_deg)?;
                number("health", target.health, AMOUNT.0)?;
                self.faction(&target.faction)?;
                self.put(&target.name, EntityClass::Target)
            }
            Command::Damage(Damage { who, amount, from, .. })
            | Command::Heal(Heal { who, amount, from, .. }) => {
                match command {
                    Command::Damage(damage) => self.damage(damage)?,
                    _ => self.victims(who)?,
                }
                self.source(from)?;
                number("amount", *amount, 0.0..=f32::MAX)
            }
            Command::Noise(noise) => {
                self.position(noise.at).in_field("at")?;
                number("radius", noise.radius, 0.0..=1e6)
            }
            Command::Shoot(shoot) => {
                let is_avatar = |sort| matches!(sort, EntityClass::Target | EntityClass::Player);
                self.who(&shoot.from, "a target", is_avatar).in_field("from")?;
                self.position(shoot.toward).in_field("toward")?;
                number("damage", shoot.damage, AMOUNT.0)?;
                number("speed", shoot.speed, 0.1..=1000.0)
            }
            Command::PutFire(fire) => self.put_fire(fire),
            Command::Douse(Douse { name, .. }) => {
                let fires = self.running.map(|running| &running.world.fires);
                if self.lit.contains(&**name) || fires.is_some_and(|fires| fires.knows(name)) {
                    return Ok(());
                }
                let known = fires.into_iter().flat_map(|fires| fires.names()).take(1000);
                Err(Diagnostic::unknown("fire", name, known)).in_field("name")
            }
            Command::SetCells(cells) => {
                self.area(cells.area).in_field("area")?;
                self.heights(Some(cells.area), cells.z).in_field("z")?;
                if cells.terrain == Ground::Edge {
                    return Err("only the bake of a 3D level makes an edge").in_field("terrain");
                }
                if let Some(map) = self.map {
                    let (patch, ground) = (CellRect::of_area(map, cells.area), Some(cells.terrain));
                    if patch.count() == 0 && !self.is_stored {
                        let cause = "it holds the centre of no cell; an area is [x0, y0, x1, y1]";
                        return Err(cause).in_field("area");
                    }
                    self.free_space.edit(map, CellEdit { patch, z: cells.z, ground });
                }
                for (field, level, ground) in
                    [("height", cells.height, Ground::Low), ("depth", cells.depth, Ground::Water)]
                {
                    number(field, level, 0.1..=MAX_LEVEL)?;
                    if level.is_some() && cells.terrain != ground && !self.is_stored {
                        return Err(format!(
                            "only the terrain {} has a {field}",
                            quoted(ground.name())
                        ))
                        .in_field(field);
                    }
                }
                Ok(())
            }
            Command::SetLink(SetLink { name, .. }) => self.link(name).in_field("name"),
            Command::MoveTo(order) => {
                let archetype = self.enemy(&order.who).in_field("who")?;
                self.place_for(Some(archetype), order.at).in_field("at")
            }
            Command::PutProp(prop) => {
                self.grounded(prop.at).in_field("at")?;
                number("size", prop.size, 0.0..=Props::MAX_SIDE * self.cell_size())?;
                number("depth", prop.depth, 0.0..=Props::MAX_SIDE * self.cell_size())?;
                number("height", prop.height, 0.1..=MAX_LEVEL)?;
                number("health", prop.health, 0.001..=1e9)?;
                self.faction(&prop.faction)?;
                if let Some(map) = self.map {
                    let before = self.running.and_then(|running| running.prop(&prop.name));
                    let prop = Prop::new(prop, before, map, &self.rules.factions);
                    let (patch, z) = (prop.patch(map), prop.heights());
                    self.free_space.edit(map, CellEdit { patch, z, ground: None });
                }
                self.put(&prop.name, EntityClass::Prop)
            }
            Command::PutWard(ward) => {
                self.position(ward.at).in_field("at")?;
                number("radius", ward.radius, 0.0..=Wards::MAX_RADIUS * self.cell_size())?;
                duration(ward.r#for)?;
                self.put(&ward.name, EntityClass::Ward)
            }
            Command::Stun(stun) => self.victims(&stun.who).and(duration(stun.r#for)),
            Command::Push(Push { who, by: Position { xy, z }, .. }) => {
                self.victims(who)?;
                let walks = matches!(who, Who::Many(_))
                    || self.enemy(who).is_ok_and(|enemy| self.rules.stats[enemy.index()].walks());
                if walks && z.is_some_and(|z| z != 0.0) && !self.is_stored {
                    return Err("an enemy that walks cannot be pushed up or down").in_field("by");
                }
                [xy.x, xy.y, z.unwrap_or(0.0)]
                    .into_iter()
                    .try_for_each(|part| number("by", part, -100.0..=100.0))
            }
            Command::Taunt(taunt) => {
                self.enemy(&taunt.who).in_field("who")?;
                self.source([&taunt.from])?;
                duration(taunt.r#for)
            }
            Command::ForceState(ForceState { who, state, .. }) => self
                .rules
                .state(self.enemy(who).in_field("who")?, state)
                .map(drop)
                .in_field("state"),
            Command::SetFact(SetFact { fact, value, who, .. }) => {
                self.audience(who).and(self.set_fact(fact, *value))
            }
            Command::Signal(Signal { signal, who, .. }) => self
                .audience(who)
                .and(self.rules.facts.vocabulary.signal(signal).map(drop).in_field("signal")),
            Command::Join(Join { name, at, class, .. }) => {
                let classes = self
                    .running
                    .iter()
                    .flat_map(|running| &running.world.player.classes)
                    .map(|class| &*class.name);
                if let Some(class) =
                    class.as_ref().filter(|class| !classes.clone().any(|known| known == **class))
                {
                    return Err(Diagnostic::unknown("class", class, classes)).in_field("class");
                }
                at.map_or(Ok(()), |at| self.position(at)).in_field("at")?;
                name.iter().try_for_each(|name| self.create(name, EntityClass::Player))?;
                take_room(&mut self.room.avatars, 1, "players and targets").in_field("cmd")
            }
            Command::Leave(Leave { who, .. }) => self.player(who).map(|()| self.remove(who)),
            Command::PlayerInput(PlayerInput { who, input, struck, .. }) => {
                self.player(who)?;
                [input.walk.x, input.walk.y, input.rise, input.facing_deg]
                    .into_iter()
                    .try_for_each(|part| facing("input", part))?;
                take_room(&mut { MAX_STRUCK }, struck.as_ref().map_or(0, Vec::len), "victims")
                    .in_field("struck")
            }
            Command::Reload(reload) => self.reload(reload).in_field("files"),
            _ => self.check_encounter(command),
        }
    }

    /// The verdict on each field that can be judged alone.
    pub(super) fn spawn_fields(&self, spawn: &Spawn) -> [Checked; 6] {
        let archetype = self.rules.spawnable(&spawn.archetype);
        let known = archetype.as_ref().ok().copied();
        let place = match (spawn.at, spawn.area) {
            (Some(_), Some(_)) => Err("give `at` or `area`, not both").in_field("area"),
            (None, None) if spawn.near.is_some() => Ok(()),
            _ if spawn.near.is_some() => {
                Err("give one of `at`, `near` and `area`").in_field("near")
            }
            (Some(at), None) => self.place_for(known, at).in_field("at"),
            (None, Some(area)) => self.area(area).in_field("area"),
            (None, None) => spawn.count.map(drop).ok_or_else(needs_a_place).in_field("at"),
        };
        let route = match spawn.route.as_deref().unwrap_or_default() {
            long if long.len() > MAX_WAYPOINTS => {
                Err(format!("a route has at most {MAX_WAYPOINTS} waypoints").into())
            }
            route => route.iter().try_for_each(|&stop| self.place_for(known, stop)),
        };
        let heights = match (spawn.at, spawn.z) {
            (Some(_), Some(_)) => Err("`z` is for an area; write `at = [x, y, z]`".into()),
            _ => place.as_ref().map_or(Ok(()), |()| self.heights(spawn.area, spawn.z)),
        };
        [
            archetype.map(drop).in_field("archetype"),
            place,
            heights.in_field("z"),
            facing("facing_deg", spawn.facing_deg),
            route.in_field("route"),
            self.faction(&spawn.faction),
        ]
    }

    fn spawn(&mut self, spawn: &'a Spawn) -> Checked {
        self.spawn_fields(spawn).into_iter().collect::<Checked>()?;
        self.surroundings(spawn)?;
        let rules = self.rules.clone();
        let stats = &rules.stats[rules.archetype(&spawn.archetype).in_field("archetype")?.index()];
        number("health", spawn.health, 0.001..=stats.max_health)?;
        let tags = spawn.tags.as_deref().unwrap_or_default();
        take_room(&mut { MAX_TAGS }, tags.len(), "tags")
            .and(tags.iter().try_for_each(|tag| check_name(tag)))
            .in_field("tags")?;
        if spawn.data.as_ref().is_some_and(|data| data.to_string().len() > MAX_DATA_BYTES) {
            return Err(format!("it has at most {MAX_DATA_BYTES} bytes of JSON")).in_field("data");
        }
        let count = spawn.count.map_or(1, |Count(count)| count);
        let middle = self.map.map(|map| map.bounds().centre()).unwrap_or_default();
        let near =
            spawn.at.map(|at| at.xy).or(spawn.area.map(|area| area.centre())).unwrap_or(middle);
        take_room(&mut self.room.enemies, count as usize, "enemies").in_field("count")?;
        self.spawned.insert(stats.name);
        self.habitat(&rules, stats, near).in_field("archetype")?;
        match &spawn.name {
            Some(_) if count != 1 => Err("only one alone can have a name").in_field("name"),
            Some(name) => self.create(name, EntityClass::Enemy(stats.name)),
            None => Ok(()),
        }
    }

    fn put_fire(&mut self, fire: &'a PutFire) -> Checked {
        check_name(&fire.name).in_field("name")?;
        self.area(fire.area).and_then(|()| self.fire_size(fire.area)).in_field("area")?;
        self.heights(Some(fire.area), fire.z).in_field("z")?;
        number("cost", fire.cost, 1.0..=10_000.0)?;
        number("damage_per_s", fire.damage_per_s, AMOUNT.0)?;
        duration(fire.r#for)?;
        let burning = self.running.is_some_and(|running| running.world.fires.is_lit(&fire.name));
        let new = !burning && self.lit.insert(&fire.name);
        take_room(&mut self.room.fires, new.into(), "fires").in_field("name")
    }

    fn set_fact(&self, name: &str, value: FactValue) -> Checked {
        let (fact, unit) = self.rules.facts.vocabulary.fact(name).in_field("fact")?;
        match (fact, unit, value) {
            (Fact::Declared(_), Unit::Boolean, FactValue::Flag(_)) => Ok(()),
            (Fact::Declared(_), Unit::Boolean, _) | (Fact::Declared(_), _, FactValue::Flag(_)) => {
                Err(format!("{} is a {}", quoted(name), unit.name())).in_field("value")
            }
            (Fact::Declared(_), Unit::Percent, FactValue::Number(percent)) => {
                number("value", percent, 0.0..=100.0)
            }
            (Fact::Declared(_), Unit::Distance, FactValue::Number(metres)) => {
                number("value", metres, 0.0..=MAX_DISTANCE)
            }
            (Fact::Declared(_), _, FactValue::Number(other)) => number("value", other, -1e9..=1e9),
            _ => Err(format!("{} is not one of the facts that the world declares", quoted(name)))
                .in_field("fact"),
        }
    }

    /// One enemy, or all of them.
    fn audience(&self, who: &Option<Who>) -> Checked {
        who.iter().try_for_each(|who| self.enemy(who).map(drop)).in_field("who")
    }

    fn player(&self, who: &Who) -> Checked {
        self.who(who, "a player", |sort| sort == EntityClass::Player).map(drop).in_field("who")
    }
}
