//! How far bodies are into each other.

use glam::Vec3;
use throng_protocol::Cell;

/// Two overlap when their centres are nearer than this share of the distance at which they touch.
pub const DEEP: f32 = 0.75;
/// Each is compared with this many at most in a column of buckets, which keeps a pile linear.
const MAX_COMPARED: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overlap {
    /// Of bodies that are more than a quarter into another.
    pub share: f64,
    /// The least distance between two centres, over that at which they touch. It is 1 if none do.
    pub least_gap: f32,
}

impl Overlap {
    /// Of bodies with these centres and radii.
    pub fn of(mut bodies: Vec<(Vec3, f32)>) -> Overlap {
        let side = 2.0 * bodies.iter().map(|body| body.1).fold(0.01, f32::max);
        let bucket = |body: &(Vec3, f32)| Cell::containing(body.0.truncate() / side);
        bodies.sort_unstable_by_key(bucket);
        let gap = |(index, body): (usize, &(Vec3, f32))| {
            let column = |dx| {
                let [first, last] = [-1, 1].map(|dy| bucket(body).offset(dx, dy));
                let start = bodies.partition_point(|other| bucket(other) < first);
                (start..)
                    .zip(&bodies[start..])
                    .take_while(move |(_, other)| bucket(other) <= last)
                    .take(MAX_COMPARED)
            };
            let others = (-1..=1).flat_map(column).filter(|&(other, _)| other != index);
            others
                .map(|(_, other)| other.0.distance(body.0) / (other.1 + body.1))
                .fold(1.0, f32::min)
        };
        let gaps = Vec::from_iter(bodies.iter().enumerate().map(gap));
        Overlap {
            share: gaps.iter().filter(|&&gap| gap < DEEP).count() as f64 / gaps.len().max(1) as f64,
            least_gap: gaps.into_iter().fold(1.0, f32::min),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_of_a_pair_count_once_they_are_a_quarter_into_each_other() {
        let places = [[0.6, 0.7], [1.0, 0.7], [5.0, 5.0], [5.61, 5.0], [9.0, 9.0]];
        let overlap = Overlap::of(places.map(|[x, y]| (Vec3::new(x, y, 0.0), 0.4)).into());
        assert_eq!(overlap.share, 0.4);
        assert!((overlap.least_gap - 0.5).abs() < 1e-6);
    }
}
