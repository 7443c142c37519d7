//! The grid's bodies as plain arrays, so that eight are tested at once.

use std::ops::Range;

use glam::{Vec2, Vec4};

use super::Neighbour;
use crate::base::prefetch::{lines, warm};

/// Those who are further apart in height than this many metres, and than their radii, do not touch.
const STATURE: f32 = 1.5;

/// Whether two bodies are near enough in height to touch. `touch` is the sum of their radii.
#[inline(always)]
pub(crate) fn is_level_with(rise: f32, touch: f32) -> bool {
    (rise.abs() < STATURE) | (rise.abs() < touch)
}

/// In the order of the grid, and then [`Discs::AT_ONCE`] more that mean nothing.
#[derive(Default)]
pub(crate) struct Discs<Array = Vec<f32>> {
    /// The z, x and y of each; its radius, or NaN for a ghost; and its row.
    arrays: [Array; 5],
}

impl Discs {
    pub const AT_ONCE: usize = 8;

    /// Makes room for so many, and lends that out.
    pub(super) fn room_for(&mut self, count: usize) -> Discs<&mut [f32]> {
        let arrays = self.arrays.each_mut().map(|array| {
            array.resize(count + Discs::AT_ONCE, 0.0);
            &mut array[..count]
        });
        Discs { arrays }
    }

    pub(super) fn warm(&self, places: Range<usize>, is_flat: bool) {
        for array in &self.arrays[usize::from(is_flat)..] {
            warm(lines(&array[places.clone()]), |number| number.to_bits());
        }
    }

    /// A test of the eight from some place on. It gives a bit for each whose skin would be within
    /// `margin` of that of `me`, if that stood at `centre`.
    #[inline(always)]
    pub fn near(
        &self,
        me: &Neighbour,
        (centre, margin): (Vec2, f32),
        is_flat: bool,
    ) -> impl Fn(usize) -> u32 {
        // With equal lengths, one bounds check serves all.
        let ([zs, xs, ys, radii, rows], count) = (&self.arrays, self.arrays[0].len());
        let (ys, zs, radii, rows) = (&ys[..count], &zs[..count], &radii[..count], &rows[..count]);
        let Neighbour { z, radius, row, .. } = *me;
        #[inline(always)]
        move |first| {
            let eight = first..first + Discs::AT_ONCE;
            let mut bits = 0;
            for half in [0, 4] {
                let four = |array: &[f32]| Vec4::from_slice(&array[eight.clone()][half..]);
                let (dx, dy) = (four(xs) - centre.x, four(ys) - centre.y);
                let reach = four(radii) + (radius + margin);
                let mut is_near = (dx * dx + dy * dy).cmplt(reach * reach)
                    & four(rows).cmpne(Vec4::splat(row as f32));
                if !is_flat {
                    let rise = (four(zs) - z).abs();
                    is_near &= rise.cmplt(Vec4::splat(STATURE)) | rise.cmplt(four(radii) + radius);
                }
                bits |= is_near.bitmask() << half;
            }
            bits
        }
    }
}

impl<'a> Discs<&'a mut [f32]> {
    /// Parts with the room for the first so many.
    pub(super) fn split_off(&mut self, count: usize) -> Discs<&'a mut [f32]> {
        Discs {
            arrays: self
                .arrays
                .each_mut()
                .map(|array| array.split_off_mut(..count).unwrap_or_default()),
        }
    }

    pub(super) fn fill(self, spots: &[Neighbour]) {
        let [zs, xs, ys, radii, rows] = self.arrays.map(|array| &mut array[..spots.len()]);
        for (place, spot) in spots.iter().enumerate() {
            (xs[place], ys[place], zs[place]) = (spot.at.x, spot.at.y, spot.z);
            radii[place] = if spot.mass > 0.0 { spot.radius } else { f32::NAN };
            // Every row is small enough to be exact.
            rows[place] = spot.row as f32;
        }
    }
}
