//! The arithmetic of one enemy's step if it were alone: turning, and how far to walk.

use glam::Vec2;

use crate::base::lanes::{choose, greater, in_lanes, lesser, split};

in_lanes! {
    pub(super) struct Gait {
        pub facing: Vec2,
        /// The offset to what it turns toward; zero for nothing.
        pub look: Vec2,
        /// The cosine and sine of the most that it turns.
        pub turn: Vec2,
        /// Metres to walk toward that, but never past it.
        pub walk: f32,
        /// Whether it sets off before it has turned, as it must in a crowd, or each corner would
        /// hold up all behind it.
        pub shuffles: bool,
        /// Or else a step to take, whichever way it faces.
        pub strafe: Vec2,
        pub swerve: Vec2,
    }
}

in_lanes! {
    pub(super) struct Stride {
        pub facing: Vec2,
        /// Of unit length, or zero if it stays where it is.
        pub way: Vec2,
        pub length: f32,
/// Whether it faces what it looks at.
pub has_turned: bool,
    }
}

impl Gait {
    #[inline(always)]
    pub fn stride(self) -> Stride {
        let (toward, distance) = split(self.look);
        let toward = choose(distance > 1e-6, toward, self.facing);
        let side = choose(self.facing.perp_dot(toward) >= 0.0, 1.0, -1.0);
        let turned = self.facing.rotate(Vec2::new(self.turn.x, self.turn.y * side));
        // One round of Newton's method keeps a vector that is nearly of unit length so.
        let turned = turned * (1.5 - 0.5 * turned.length_squared());
        let has_turned = self.facing.dot(toward) >= self.turn.x;
        let facing = choose(has_turned, toward, turned);

        // It walks the way that it faces, and the less that is toward the point the slower. Its
        // step swings the point's bearing by at most half of what it can turn, so it rounds corners
        // but never circles its goal.
        let turn = choose(self.turn.x > 0.0, self.turn.y, 1.0);
        let most = distance * turn / greater(2.0 * facing.perp_dot(toward).abs(), turn);
        let walk = lesser(self.walk * greater(facing.dot(toward), 0.0), most);
        let shuffles = self.shuffles & (facing.dot(toward) > -0.5);
        let (sideways, strafe) = split(self.strafe);
        let length = choose(shuffles, lesser(self.walk, distance), walk) + strafe;
        let way = choose(strafe > 0.0, sideways, choose(shuffles, toward, facing));
        Stride { facing, way: choose(length > 0.0, way, Vec2::ZERO), length, has_turned }
    }
}
