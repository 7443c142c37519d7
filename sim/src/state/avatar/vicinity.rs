//! The avatars near one tile, four abreast. Rows are in spatial order, so one enemy after another
//! shares them, and rules them all out with no branch on any.

use glam::{Vec2, Vec4};
use smallvec::SmallVec;

use super::index::AvatarIndex;

pub(crate) struct Vicinity<'a> {
    index: &'a AvatarIndex,
    tile: Option<[u16; 2]>,
    fours: SmallVec<[Four; 4]>,
}

#[derive(Clone, Copy)]
struct Four {
    x: Vec4,
    y: Vec4,
    radius: Vec4,
    /// No less than the speed.
    pace: Vec4,
}

impl Four {
    const NOBODY: Four =
        Four { x: Vec4::splat(1e9), y: Vec4::ZERO, radius: Vec4::ZERO, pace: Vec4::ZERO };
}

impl<'a> Vicinity<'a> {
    pub fn new(index: &'a AvatarIndex) -> Vicinity<'a> {
        Vicinity { index, tile: None, fours: SmallVec::new() }
    }

    /// False only if, as seen from above, none is within a range and within some cosine of a heading.
    #[inline(always)]
    pub fn any_in_sector(&mut self, at: Vec2, heading: Vec2, range: f32, cosine: f32) -> bool {
        /// Rounding must not rule anyone out.
        const SLACK: f32 = 0.01;
        self.around(at).iter().any(|four| {
            let (x, y) = (four.x - at.x, four.y - at.y);
            let (squared, along) = (x * x + y * y, x * heading.x + y * heading.y + SLACK);
            let is_ahead = (along * along.abs()).cmpge(squared * (cosine * cosine.abs()));
            (squared.cmple(Vec4::splat(range * range)) & is_ahead).any()
        })
    }

    /// Whether the skin of any could come within a distance in so many seconds.
    #[inline(always)]
    pub fn any_within(&mut self, at: Vec2, distance: f32, seconds: f32) -> bool {
        self.around(at).iter().any(|four| {
            let (x, y, reach) =
                (four.x - at.x, four.y - at.y, four.radius + distance + four.pace * seconds);
            (x * x + y * y).cmplt(reach * reach).any()
        })
    }

    #[inline(always)]
    fn around(&mut self, at: Vec2) -> &[Four] {
        let tile = Some(self.index.tiling().tile(at));
        if std::mem::replace(&mut self.tile, tile) != tile {
            self.gather(at);
        }
        &self.fours
    }

    #[inline(never)]
    fn gather(&mut self, at: Vec2) {
        self.fours.clear();
        for (count, avatar) in self.index.near(at).enumerate() {
            if count % 4 == 0 {
                self.fours.push(Four::NOBODY);
            }
            let (four, lane) = (&mut self.fours[count / 4], count % 4);
            (four.x[lane], four.y[lane], four.radius[lane]) =
                (avatar.at.x, avatar.at.y, avatar.radius);
            four.pace[lane] = avatar.velocity.abs().element_sum();
        }
    }
}
