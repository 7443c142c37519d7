//! Finding the way, for a crowd.
//!
//! A [`Nav`] keeps a `layer` for each kind of body. Each enemy has a [`Route`], which settles what it
//! can by itself: unreachable goals, straight lines, moving goals, and whether a change matters to
//! it. The rest goes through the `queue` to a `search`.

mod benchmark;
mod body;
mod cost;
mod layer;
mod queue;
mod route;
mod saved;
mod search;
mod stats;

use std::hash::Hasher;
use std::sync::Arc;

use glam::Vec2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use throng_protocol::Cell;

pub use self::benchmark::CellPath;
use self::body::{Body, Build};
pub use self::body::{Profile, ProfileId};
use self::layer::{Atlas, Layer, centre_of};
pub use self::queue::{Asker, Notice};
pub use self::route::{Heading, Priority, Route, Trip};
pub(crate) use self::saved::SavedNav;
use self::search::{Leg, Searcher};
use self::stats::Tally;
pub use self::stats::{Expanded, NavStats, Waits};
use crate::map::{Changes, Map};

/// Which search finds paths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Planner {
    /// Portals between chunks, and bounded fields.
    #[default]
    Hierarchical,
    /// A* over every cell: the cheapest way, slowly.
    Exact,
}

/// How the planner works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NavSettings {
    /// Which search finds paths.
    pub planner: Planner,
    /// No request is started once this many nodes have been expanded in a tick.
    pub nodes_per_tick: u32,
    /// A walker looks over its path once in this many ticks.
    pub review_ticks: u16,
    /// Also count what each partial repair would have taken in full. It changes no result.
    pub audit_repairs: bool,
}

impl Default for NavSettings {
    fn default() -> NavSettings {
        NavSettings {
            planner: Planner::default(),
            nodes_per_tick: 40_000,
            review_ticks: 8,
            audit_repairs: false,
        }
    }
}

/// Navigation for one map. A clone shares each layer until one side changes it.
#[derive(Clone, Debug)]
pub struct Nav {
    settings: NavSettings,
    builds: Vec<Build>,
    layers: Vec<Arc<Layer>>,
    atlas: Arc<Atlas>,
    tally: Tally,
}

impl Nav {
    /// One that knows no profile yet.
    pub fn new(settings: NavSettings) -> Nav {
        let (atlas, tally) = Default::default();
        Nav { settings, builds: Vec::new(), layers: Vec::new(), atlas, tally }
    }

    /// Changes how requests are served from now on.
    pub fn set_settings(&mut self, settings: NavSettings) {
        self.settings = settings;
    }

    /// Makes a profile known, and builds its layer if no other shares it.
    pub fn profile(&mut self, map: &Map, profile: Profile) -> ProfileId {
        if let Some(known) = self.builds.iter().position(|build| build.profile == profile) {
            return ProfileId(known as u16);
        }
        let (build, atlas) = (Build::new(map, profile), self.atlas.clone());
        self.add(build, || Arc::new(Layer::new(map, build.kind, atlas)))
    }

    /// Forgets all but some profiles, and the layers that only the others used. Each that it keeps
    /// may get another id.
    pub fn retain(&mut self, wanted: &[Profile]) {
        let (builds, layers) = (std::mem::take(&mut self.builds), std::mem::take(&mut self.layers));
        for build in builds.into_iter().filter(|build| wanted.contains(&build.profile)) {
            self.add(build, || layers[build.layer].clone());
        }
    }

    fn add(&mut self, mut build: Build, layer: impl FnOnce() -> Arc<Layer>) -> ProfileId {
        build.layer = self.layers.iter().take_while(|layer| layer.kind != build.kind).count();
        if build.layer == self.layers.len() {
            self.layers.push(layer());
        }
        self.builds.push(build);
        ProfileId(self.builds.len() as u16 - 1)
    }

    /// Catches up with what [`Map::commit`] returned.
    pub fn update(&mut self, map: &Map, changes: &Changes) {
        if !changes.is_empty() {
            self.layers.par_iter_mut().for_each(|layer| Arc::make_mut(layer).update(map, changes));
        }
    }

    /// Whether a path leads from `from` to within `within` metres of `to`. It never searches.
    #[inline]
    pub fn reachable(
        &self,
        map: &Map,
        profile: ProfileId,
        from: Vec2,
        to: Vec2,
        within: f32,
    ) -> bool {
        self.approach(map, profile, from, to, within).is_some()
    }

    /// The nearest to `to` that a path from `from` leads, if that is within `within` metres.
    #[inline]
    pub fn approach(
        &self,
        map: &Map,
        profile: ProfileId,
        from: Vec2,
        to: Vec2,
        within: f32,
    ) -> Option<Vec2> {
        let body = self.body(map, profile);
        let end = body.approach(body.footing(body.in_nodes(from))?, body.in_nodes(to), within)?;
        Some(body.in_metres(end))
    }

    /// Whether a straight walk fits the body, and crosses no ward and no fire that it fears.
    #[inline]
    pub fn is_clear(&self, map: &Map, profile: ProfileId, from: Vec2, to: Vec2) -> bool {
        let body = self.body(map, profile);
        let (from, to) = (body.footing(body.in_nodes(from)), body.in_nodes(to));
        from.is_some_and(|from| {
            body.sees(from, to) || (map.has_dear_ground() && body.is_safe(from, to))
        })
    }

    /// The corners of the path that an enemy would be given, with both ends, outside any queue.
    pub fn path(&self, map: &Map, profile: ProfileId, from: Vec2, to: Vec2) -> Option<Vec<Vec2>> {
        let body = self.body(map, profile);
        let from = body.footing(body.in_nodes(from))?;
        let to = body.approach(from, body.in_nodes(to), 0.0)?;
        let corners = |legs: &[Leg]| {
            let points = std::iter::once(from).chain(legs.iter().map(|leg| leg.end));
            points.map(|point| body.in_metres(point)).collect()
        };
        Leg::between(body, from, to, 0).map(|leg| corners(&[leg])).or_else(|| {
            let planner = self.settings.planner;
            Searcher::with(|searcher| {
                searcher.find(planner, body, (from, to), u32::MAX).map(corners)
            })
        })
    }

    /// Every step of a cheapest path, by a search that relies on neither portals nor components.
    pub fn exact_path(
        &self,
        map: &Map,
        profile: ProfileId,
        from: Vec2,
        to: Vec2,
    ) -> Option<Vec<Vec2>> {
        let body = self.body(map, profile);
        let node = |point: Vec2| body.layer.open.node_at(body.in_nodes(point));
        let mut trail = search::Trail::default();
        let point = |&node: &Cell| body.in_metres(centre_of(node));
        search::exact(body.layer, node(from)?, node(to)?, &mut trail)
            .then(|| trail.nodes.iter().map(point).collect())
    }

    /// Whether every layer is just what would be built from the map afresh. It is slow.
    pub fn is_up_to_date(&self, map: &Map) -> bool {
        self.layers.iter().all(|layer| layer.matches(&Layer::new(map, layer.kind, Arc::default())))
    }

    /// What the planner has done so far.
    pub fn stats(&self) -> NavStats {
        self.tally.stats()
    }

    /// Feeds the state to a hasher: the profiles, and when each chunk last changed. The rest follows
    /// from the map.
    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        let profiles: Vec<_> = self.builds.iter().map(|build| build.profile).collect();
        let histories: Vec<_> = self.layers.iter().map(|layer| &layer.history).collect();
        let state = (self.settings.planner, self.settings.nodes_per_tick, profiles, histories);
        hasher.write(&postcard::to_stdvec(&state).unwrap_or_default());
    }

    #[inline]
    fn body<'a>(&'a self, map: &'a Map, profile: ProfileId) -> Body<'a> {
        Body::new(map, &self.builds[usize::from(profile.0)], &self.layers)
    }
}
