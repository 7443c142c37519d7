//! Tells an enemy which players and targets it might see.
//!
//! They are in an R-tree, which each tile asks once, when an enemy in it first looks. The answers
//! are a little generous, so that they hold until someone has moved a few metres. They are always
//! in id order and always tested exactly, so this cache changes no result.

use std::sync::OnceLock;

use glam::Vec2;
use rstar::RTree;
use rstar::primitives::GeomWithData;
use smallvec::SmallVec;
use throng_protocol::{Area, EntityId};

use super::Avatars;
use crate::space::map::Map;
use crate::state::enemy::Creature;
use crate::state::spatial::{TileMap, Tiling};

/// How far an avatar may move, in metres, before the tree is built again.
const SLACK: f32 = 2.0;

#[derive(Clone)]
pub(crate) struct AvatarIndex {
    /// As they stood when the tick began, in id order.
    creatures: Vec<Creature>,
    /// As they stood when the tree was built.
    anchors: Vec<(EntityId, Vec2)>,
    reach: f32,
    tree: RTree<GeomWithData<[f32; 2], u16>>,
    near: TileMap<OnceLock<SmallVec<[u16; 12]>>>,
}

impl AvatarIndex {
    pub fn new(tiling: Tiling) -> AvatarIndex {
        let near = TileMap::new(tiling);
        AvatarIndex {
            creatures: Vec::new(),
            anchors: Vec::new(),
            reach: 0.0,
            tree: RTree::new(),
            near,
        }
    }

    /// `reach` is the farthest that any enemy sees.
    pub fn refresh(&mut self, avatars: &Avatars, map: &Map, radius: f32, reach: f32) {
        self.creatures.clear();
        self.creatures.extend(avatars.iter().map(|avatar| avatar.as_creature(map, radius)));
        let places = || self.creatures.iter().map(|creature| (creature.id, creature.at.truncate()));
        let holds = reach == self.reach
            && self.anchors.len() == self.creatures.len()
            && places()
                .zip(&self.anchors)
                .all(|(now, then)| now.0 == then.0 && now.1.distance(then.1) < SLACK * 0.99);
        if !holds {
            self.reach = reach;
            self.anchors.clear();
            self.anchors.extend(places());
            let points = places()
                .enumerate()
                .map(|(index, (_, at))| GeomWithData::new(at.into(), index as u16));
            self.tree = RTree::bulk_load(points.collect());
            self.near.clear();
        }
    }

    #[inline]
    pub fn tiling(&self) -> Tiling {
        self.near.tiling
    }

    /// In id order.
    pub fn all(&self) -> &[Creature] {
        &self.creatures
    }

    /// `hint` is where it was found the last time.
    #[inline]
    pub fn find(&self, id: EntityId, hint: &mut u16) -> Option<&Creature> {
        let guess = self.creatures.get(usize::from(*hint)).filter(|creature| creature.id == id);
        guess.or_else(|| {
            *hint = self.creatures.binary_search_by_key(&id, |creature| creature.id).ok()? as u16;
            self.creatures.get(usize::from(*hint))
        })
    }

    /// In id order: all that are within reach of a point, and some more.
    #[inline]
    pub fn near(&self, point: Vec2) -> impl Iterator<Item = &Creature> + Clone {
        let tile = self.near.tiling.tile(point);
        let places = self.near[tile].get_or_init(|| self.ask_tree(self.near.tiling.area(tile)));
        places.iter().map(|&place| &self.creatures[usize::from(place)])
    }

    #[cold]
    fn ask_tree(&self, tile: Area) -> SmallVec<[u16; 12]> {
        let near = self.around(tile.centre(), self.reach + tile.min.distance(tile.centre()));
        let touches = |&place: &u16| {
            let at = self.anchors[usize::from(place)].1;
            at.distance(at.max(tile.min).min(tile.max)) <= self.reach + SLACK
        };
        let mut places: SmallVec<_> = near.filter(touches).collect();
        places.sort_unstable();
        places
    }

    fn around(&self, centre: Vec2, radius: f32) -> impl Iterator<Item = u16> {
        let radius = radius + SLACK;
        self.tree.locate_within_distance(centre.into(), radius * radius).map(|point| point.data)
    }

    /// In no order: all that are within `radius` of a point.
    pub fn within(&self, centre: Vec2, radius: f32) -> impl Iterator<Item = &Creature> {
        let creatures =
            self.around(centre, radius).map(|place| &self.creatures[usize::from(place)]);
        creatures.filter(move |creature| creature.at.truncate().distance(centre) <= radius)
    }
}
