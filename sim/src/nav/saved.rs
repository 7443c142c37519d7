//! Navigation as a snapshot holds it: only what does not follow from the map.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::layer::History;
use super::{Nav, NavSettings, Profile, ProfileId, Tally};
use crate::map::Map;

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedNav {
    profiles: Vec<Profile>,
    histories: Vec<History>,
    tally: Tally,
}

impl Nav {
    pub(crate) fn save(&self) -> SavedNav {
        SavedNav {
            profiles: self.builds.iter().map(|build| build.profile).collect(),
            histories: self.layers.iter().map(|layer| layer.history.clone()).collect(),
            tally: self.tally.clone(),
        }
    }

    /// `None` if it was not saved on a map like this.
    pub(crate) fn restore(settings: NavSettings, map: &Map, saved: SavedNav) -> Option<Nav> {
        let mut nav = Nav { tally: saved.tally, ..Nav::new(settings) };
        let sound = |profile: &Profile| profile.radius.is_finite() && profile.fire_fear.is_finite();
        for &profile in &saved.profiles {
            sound(&profile).then(|| nav.profile(map, profile))?;
        }
        if (nav.builds.len(), nav.layers.len()) != (saved.profiles.len(), saved.histories.len()) {
            return None;
        }
        for (layer, history) in nav.layers.iter_mut().zip(saved.histories) {
            (history.chunks.len() == layer.chunks())
                .then(|| Arc::make_mut(layer).history = history)?;
        }
        Some(nav)
    }

    pub(crate) fn knows(&self, profile: ProfileId) -> bool {
        usize::from(profile.0) < self.builds.len()
    }
}
