//! Hashes of a world, and where two worlds differ.

use std::hash::Hasher;
use std::ops::Range;

use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;
use throng_protocol::EntityId;

use super::{Sim, SimState};
use crate::base::hash::StateHasher;

const ROWS_AT_ONCE: usize = 4096;

/// The entity of the lowest id that is not the same in two worlds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// Which one.
    pub who: EntityId,
    /// Its name, if it has one.
    pub name: Option<String>,
    /// The first value that differs, such as `body.at`. Empty if one world lacks the entity.
    pub field: String,
    /// That value in the one world, and in the other.
    pub values: [Value; 2],
}

impl Sim {
    /// A hash of the whole state. It holds within one release's rules, on every platform.
    pub fn hash(&self) -> u64 {
        let SimState {
            world,
            enemies,
            territories,
            order,
            dice,
            profiles,
            walled_in,
            newborn,
            lod: _,
            factions: _,
            events: _,
            reloaded: _,
            patched: _,
        } = &self.state;
        let mut digest = self.digest_rows(|rows, digest| enemies.columns.digest(rows, digest));
        digest.put(&(territories, order, dice, profiles, walled_in, newborn));
        world.digest(&mut digest);
        digest.finish()
    }

    /// A hash that is cheap enough to take every second: of every creature's place, health and
    /// state. Whatever else differs soon shows in those.
    #[doc(hidden)]
    pub fn quick_hash(&self) -> u64 {
        let SimState { world, enemies, dice, .. } = &self.state;
        let mut digest = self.digest_rows(|rows, digest| {
            let (bodies, minds) = (&enemies.columns.bodies, &enemies.columns.minds);
            let words = bodies[rows.clone()].iter().zip(&minds[rows]).map(|(body, mind)| {
                let [x, y, health] = [body.at.x, body.at.y, body.health].map(f32::to_bits);
                let who = (body.id.get() as u32) << 8 | u32::from(mind.state.0);
                [x, y, health, who].map(u32::to_le_bytes)
            });
            digest.write(words.collect::<Vec<_>>().as_flattened().as_flattened());
        });
        digest.put(&(world.tick, world.directory.upcoming(), &world.avatars, dice));
        digest.finish()
    }

    fn digest_rows(&self, put: impl Fn(Range<usize>, &mut StateHasher) + Sync) -> StateHasher {
        let rows = self.state.enemies.rows();
        let parts = (0..rows).into_par_iter().step_by(ROWS_AT_ONCE).map(|first| {
            let mut digest = StateHasher::default();
            put(first..rows.min(first + ROWS_AT_ONCE), &mut digest);
            digest.finish()
        });
        let mut digest = StateHasher::default();
        digest.put(&parts.collect::<Vec<_>>());
        digest
    }

    #[doc(hidden)]
    pub fn first_difference(&self, other: &Sim) -> Option<Difference> {
        let mut ids: Vec<_> = self.creatures().chain(other.creatures()).collect();
        ids.sort_unstable();
        ids.dedup();
        ids.into_iter().find_map(|who| {
            let (mut field, [one, another]) = (Vec::new(), [self, other].map(|sim| sim.dump(who)));
            let values = descend(&one, &another, &mut field)?.map(Value::clone);
            let name = self.name_of(who).or(other.name_of(who)).map(String::from);
            Some(Difference { who, name, field: field.join("."), values })
        })
    }

    fn creatures(&self) -> impl Iterator<Item = EntityId> {
        let SimState { world, enemies, .. } = &self.state;
        let enemies: Vec<_> = enemies.columns.bodies.iter().map(|body| body.id).collect();
        world.avatars.iter().map(|avatar| avatar.id).chain(enemies)
    }

    fn dump(&self, who: EntityId) -> Value {
        let SimState { world, enemies, .. } = &self.state;
        let dump = match enemies.row_index.row(who) {
            Some(row) => serde_json::to_value(enemies.columns.enemy(row)),
            None => serde_json::to_value(world.avatars.get(who)),
        };
        dump.unwrap_or_default()
    }
}

/// The innermost values that differ. `path` gains the keys that lead to them.
fn descend<'a>(a: &'a Value, b: &'a Value, path: &mut Vec<&'a str>) -> Option<[&'a Value; 2]> {
    let differing = a.as_object().filter(|_| b.is_object()).and_then(|fields| {
        fields.iter().find(|(key, value)| b.get(key).is_some_and(|other| other != *value))
    });
    let Some((key, value)) = differing else { return (a != b).then_some([a, b]) };
    path.push(key);
    descend(value, &b[key], path)
}
