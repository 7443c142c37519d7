//! How bots get about. They plan on a graph of their own, so that they change nothing in the world.

use glam::{Vec2, Vec3};
use throng_protocol::Input;
use throng_protocol::internal::{Gait, Pose};

use crate::space::map::{Breach, DoorSkill, Map, Medium};
use crate::space::nav::{Nav, NavSettings, Profile, ProfileId};

pub(super) struct Wayfinder {
    nav: Nav,
    profile: ProfileId,
    pub gait: Gait,
}

impl Wayfinder {
    /// For the map as it is now.
    pub fn new(map: &Map, gait: Gait) -> Wayfinder {
        let mut nav = Nav::new(NavSettings::default());
        let breach = Breach { doors: DoorSkill::Opens, metres_per_point: 0.2, spares: 0 };
        let profile =
            nav.profile(map, Profile { breach, ..Profile::new(gait.radius, Medium::Land, 1.0) });
        Wayfinder { nav, profile, gait }
    }

    /// The corners of a way to a place, or to as near as one leads, the last first.
    pub fn corners(&self, map: &Map, from: Vec3, to: Vec3) -> Vec<Vec3> {
        let end = self.nav.approach(map, self.profile, from, to, 32.0);
        let path = end.and_then(|end| self.nav.path(map, self.profile, from, end));
        // From there it wades, swims or jumps.
        [to].into_iter()
            .chain(path.into_iter().flat_map(|path| path.corners.into_iter().skip(1).rev()))
            .collect()
    }

    /// Whether a player who follows those corners gets there.
    pub fn leads_to(&self, map: &Map, from: Vec3, to: Vec3) -> bool {
        const PATIENCE_S: f32 = 10.0;
        let Some(end) = self.nav.approach(map, self.profile, from, to, 16.0) else { return false };
        let (mut pose, mut jump) = (Pose::resting(end), false);
        (0..(PATIENCE_S / self.gait.tick_s) as u32).any(|_| {
            let (before, mut input) =
                (pose.at, Input::walking(self.stride((to - pose.at).truncate())));
            input.jump = jump;
            pose = self.gait.step(map.terrain(), pose, &input);
            jump = pose.at.distance(before) < 0.25 * self.gait.speed * self.gait.tick_s;
            pose.at.distance(to) < 0.3
        })
    }

    /// The input that covers an offset, and does not overshoot.
    pub fn stride(&self, offset: Vec2) -> Vec2 {
        (offset / (self.gait.speed * self.gait.tick_s).max(1e-3)).clamp_length_max(1.0)
    }

    /// Where so many seconds of walking one way would take a player.
    pub fn after(&self, map: &Map, from: Vec3, way: Vec2, seconds: f32) -> Vec3 {
        let gait = Gait { tick_s: seconds / 4.0, ..self.gait };
        (0..4)
            .fold(Pose::resting(from), |pose, _| {
                gait.step(map.terrain(), pose, &Input::walking(way))
            })
            .at
    }
}
