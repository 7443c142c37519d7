//! What only a few entities have, kept in hecs. What all enemies have is in their columns.
//!
//! The order within hecs depends on history, so nothing here shows it: all lists are in id order.

use std::collections::HashMap;

use hecs::{Component, Entity};
use serde::{Deserialize, Serialize, Serializer};
use throng_protocol::internal::IdHash;
use throng_protocol::{EntityId, NameId};

use super::Crossing;
use crate::state::hazard::Projectile;

/// The territory that a living enemy belongs to.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Resident(pub NameId);

#[derive(Default)]
pub(crate) struct Components {
    world: hecs::World,
    /// Of those that have any. Never iterated.
    entities: HashMap<EntityId, Entity, IdHash>,
}

/// Every kind of component, so that each is copied and hashed.
macro_rules! kinds {
    ($($kind:ty),*) => {
        impl Clone for Components {
            fn clone(&self) -> Components {
                let mut copy = Components::default();
                $(copy.extend(self.all::<$kind>());)*
                copy
            }
        }

        impl Serialize for Components {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                ($(self.all::<$kind>(),)*).serialize(serializer)
            }
        }
    };
}

kinds!(Projectile, Crossing, Resident);

impl Components {
    /// Adds or replaces one.
    pub fn insert<T: Component>(&mut self, id: EntityId, component: T) {
        let entity = *self.entities.entry(id).or_insert_with(|| self.world.spawn((id,)));
        self.world.insert_one(entity, component).expect("an entity lives as long as its entry");
    }

    pub fn get<T: Component + Copy>(&self, id: EntityId) -> Option<T> {
        self.world.get::<&T>(*self.entities.get(&id)?).ok().as_deref().copied()
    }

    pub fn get_mut<T: Component>(&mut self, id: EntityId) -> Option<&mut T> {
        self.world.query_one_mut::<&mut T>(*self.entities.get(&id)?).ok()
    }

    pub fn remove<T: Component>(&mut self, id: EntityId) -> Option<T> {
        let entity = *self.entities.get(&id)?;
        let component = self.world.remove_one(entity).ok();
        if self.world.entity(entity).is_ok_and(|left| left.len() == 1) {
            self.clear(id);
        }
        component
    }

    /// Removes all that an entity has.
    pub fn clear(&mut self, id: EntityId) {
        self.entities.remove(&id).map(|entity| self.world.despawn(entity));
    }

    pub fn count<T: Component>(&self) -> usize {
        let holders = self.world.archetypes().filter(|archetype| archetype.has::<T>());
        holders.map(|archetype| archetype.len() as usize).sum()
    }

    /// A copy of each of one kind, with its owner.
    pub fn all<T: Component + Copy>(&self) -> Vec<(EntityId, T)> {
        let mut query = self.world.query::<(&EntityId, &T)>();
        let mut all = Vec::from_iter(query.iter().map(|(&id, &component)| (id, component)));
        all.sort_unstable_by_key(|&(id, _)| id);
        all
    }
}

impl<T: Component> Extend<(EntityId, T)> for Components {
    fn extend<I: IntoIterator<Item = (EntityId, T)>>(&mut self, components: I) {
        components.into_iter().for_each(|(id, component)| self.insert(id, component));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_in_id_order_and_an_entity_with_nothing_left_takes_no_room() {
        let (mut components, id) = (Components::default(), |number| EntityId::new(number).unwrap());
        components.extend([(id(9), 'c'), (id(2), 'a'), (id(5), 'b'), (id(7), 'x')]);
        components.insert(id(2), true);
        assert_eq!(components.remove(id(7)), Some('x'));
        assert_eq!(components.all(), [(id(2), 'a'), (id(5), 'b'), (id(9), 'c')]);

        components.clear(id(2));
        assert_eq!((components.get::<bool>(id(2)), components.count::<char>()), (None, 2));
        assert_eq!((components.world.len(), components.entities.len()), (2, 2));
    }
}
