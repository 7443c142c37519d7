//! Finds the best of a `[place]`: it draws candidates in a ring, and scores each.

use glam::{Vec2, Vec3};
use throng_protocol::internal::direction_of;

use super::Actor;
use crate::rules::encounter::{Criterion, PlaceRules, Spot, Subject};
use crate::state::world::{Asker, Member};

const CANDIDATES: u8 = 48;
/// Of each subject of a test, only so many count.
const MAX_SUBJECTS: usize = 16;
/// A candidate lies on a floor no further than this above or below the middle, in metres.
const STOREYS: f32 = 8.0;
/// What the spot that it stands on has in its favour, so that it does not move for a trifle.
const INERTIA: f32 = 0.1;

impl Actor<'_> {
    /// The places that a spot stands for, each with whoever is there.
    pub(crate) fn spots(&self, spot: &Spot, asker: &Asker) -> Vec<(Vec3, Option<Member>)> {
        let Spot::Best(key) = spot else { return self.view.spots(spot, asker) };
        let best =
            self.view.world.catalog.places.get(key).and_then(|place| self.best_of(place, asker));
        best.map(|at| (at, None)).into_iter().collect()
    }

    fn best_of(&self, place: &PlaceRules, asker: &Asker) -> Option<Vec3> {
        let middle = self.view.spots(&place.around, asker).first()?.0;
        let subjects = |of: &Subject| {
            let mut subjects = self.view.subjects(of, asker);
            subjects.truncate(MAX_SUBJECTS);
            subjects
        };
        let needs = Vec::from_iter(place.needs.iter().map(|(test, of)| (*test, subjects(of))));
        let preferences = Vec::from_iter(
            place.preferences.iter().map(|(test, of, weight)| (*test, subjects(of), *weight)),
        );
        let score =
            |test, at, subjects: &[Member]| self.score(test, at, subjects, (middle, place.ring.1));

        let mut best = None;
        for at in self.candidates(middle, place.ring, asker) {
            if needs.iter().all(|(test, subjects)| score(*test, at, subjects) >= 0.5) {
                let scores = preferences
                    .iter()
                    .map(|(test, subjects, weight)| score(*test, at, subjects) * weight);
                let stays = at == self.position() && !preferences.is_empty();
                let merit = scores.sum::<f32>() + if stays { INERTIA } else { 0.0 };
                if best.is_none_or(|(most, _)| merit > most) && self.leads_to(at, middle) {
                    best = Some((merit, at));
                }
            }
        }
        best.map(|(_, at)| at)
    }

    /// One that has no body asks on behalf of whatever would have to get to the middle.
    fn leads_to(&self, at: Vec3, middle: Vec3) -> bool {
        let world = self.view.world;
        match self.stats.has_body() {
            true => self.can_reach(at),
            false => world.nav.reachable(&world.map, self.steering.profile, at, middle, 2.0),
        }
    }

    /// Spread evenly over the ring, on each floor where it could stand; and last its own place.
    fn candidates(
        &self,
        middle: Vec3,
        (near, far): (f32, f32),
        asker: &Asker,
    ) -> impl Iterator<Item = Vec3> {
        const GOLDEN_ANGLE_DEG: f32 = 137.507_77;
        let (map, mut dice) = (self.map(), self.view.dice_of(asker));
        let (turn, first) = (dice.between(0.0, 360.0), dice.below(CANDIDATES.into()) as u8);
        let points = (0..CANDIDATES).map(move |count| {
            let number = f32::from((first + count) % CANDIDATES);
            let share = (number + 0.5) / f32::from(CANDIDATES);
            let radius = (near * near + share * (far * far - near * near)).sqrt();
            middle.truncate() + direction_of(turn + number * GOLDEN_ANGLE_DEG) * radius
        });
        let on_floors = move |point: Vec2| {
            let cells = map.floors().map(move |floor| floor.cell_at(point));
            let own = cells
                .filter(move |&cell| map.elevation(cell).is_some() && map.home_of(cell) == cell);
            own.map(move |cell| map.floor_of(cell).place(point, middle.z))
        };
        let is_in_ring = (near..=far).contains(&self.body.at.distance(middle.truncate()));
        (points.filter(|&point| map.contains(point)).flat_map(on_floors))
            .chain((is_in_ring && self.stats.has_body()).then(|| self.position()))
            .filter(move |&at| (at.z - middle.z).abs() <= STOREYS && self.is_safe(at))
    }

    /// `middle` and `far` are those of the ring.
    fn score(
        &self,
        test: Criterion,
        at: Vec3,
        subjects: &[Member],
        (middle, far): (Vec3, f32),
    ) -> f32 {
        let nearest =
            || subjects.iter().map(|one| one.at.distance(at)).fold(f32::INFINITY, f32::min);
        let remoteness = || (nearest() / (2.0 * far).max(1.0)).min(1.0);
        let ahead =
            |one: &Member| one.facing.dot((at - one.at).truncate().normalize_or(one.facing));
        let first =
            |score: &dyn Fn(&Member) -> f32| subjects.first().map_or(0.0, score).clamp(0.0, 1.0);
        let is_clear = |from, to| self.map().ray(from, to).is_none();
        match test {
            Criterion::Near => 1.0 - remoteness(),
            Criterion::Far => remoteness(),
            Criterion::Apart => (nearest() / 4.0).min(1.0),
            Criterion::Above => first(&|one| (at.z - one.at.z) / 2.0),
            Criterion::Flank => first(&|one| 1.0 - ahead(one).abs()),
            Criterion::Rear => first(&|one| -ahead(one)),
            Criterion::Behind => {
                let (way, length) = (middle - at).truncate().normalize_and_length();
                let screens = |one: &Member| {
                    let offset = (one.at - at).truncate();
                    let is_between = (0.0..length).contains(&offset.dot(way));
                    f32::from(is_between) * (1.0 - offset.perp_dot(way).abs() / 4.0)
                };
                subjects.iter().map(screens).fold(0.0, f32::max)
            }
            Criterion::Sees => {
                let eye = at + Vec3::Z * self.stats.sight.eye_height;
                subjects.iter().any(|one| is_clear(eye, one.aim())).into()
            }
            Criterion::Hidden => {
                // A muzzle is a little above the chest. Both shoulders must be covered too.
                let chest = at + Vec3::Z * self.stats.aim_height;
                let is_hidden_from = |one: &Member| {
                    let aside = (at - one.at).truncate().normalize_or_zero().perp().extend(0.0);
                    let is_shown =
                        |side: f32| is_clear(one.aim() + Vec3::Z * 0.2, chest + aside * side);
                    ![0.0, self.stats.radius, -self.stats.radius].into_iter().any(is_shown)
                };
                subjects.iter().all(is_hidden_from).into()
            }
        }
    }
}
