//! The share of each kind of harm that a creature is spared.

use glam::Vec2;

use super::key::Key;

/// Each kind of damage or side, with the share that gets through.
#[derive(Clone, Debug, Default)]
pub(crate) struct Resistances(pub Vec<(Key, f32)>);

impl Resistances {
    /// The sides from which harm can come. Front and back are each a quarter of the circle.
    pub const SIDES: [&str; 3] = ["front", "flank", "back"];

    /// `from` is the offset to where the harm came from, if it came from anywhere.
    #[inline]
    pub fn share(&self, kind: Key, facing: Vec2, from: Option<Vec2>) -> f32 {
        let side = || {
            let ahead = facing.dot(from?.try_normalize()?) * std::f32::consts::SQRT_2;
            let index = usize::from(ahead < 1.0) + usize::from(ahead < -1.0);
            Some(Key::of(Resistances::SIDES[index]))
        };
        let applies = |(key, _): &&(Key, f32)| *key == kind || Some(*key) == side();
        self.0.iter().filter(applies).map(|(_, share)| share).product()
    }
}
