//! Moves a body by a step, as far as walls, fires and wards let it.

use glam::Vec2;

use super::Mover;
use crate::base::lanes::at_most;
use crate::physics::crowd::Walker;
use crate::space::map::Map;
use crate::state::world::WorldState;

/// It slides along a wall up to this many times as fast as its step would take it.
const BRISK: f32 = 3.0;

/// Whether a step has ended where it was meant to, but for rounding.
#[inline(always)]
pub(super) fn is_unbent(meant: Vec2, end: Vec2) -> bool {
    meant.distance_squared(end) < 1e-6
}

impl Mover<'_> {
    /// Takes a step that no wall or hazard is near, which is most.
    #[inline(always)]
    pub(super) fn walk_if_plain(&mut self, step: Vec2, world: &WorldState) -> bool {
        let (end, reach) = (self.body.at + step, step.abs().max_element() + self.stats.radius);
        let is_plain = self.stats.walks() && world.map.is_plain_ground(end, reach);
        if is_plain {
            self.body.at = end;
        }
        is_plain
    }

    /// Takes a step unless a wall would bend it, or it leads into a fire or a ward.
    #[inline(never)]
    pub(super) fn walk_if_clear(&mut self, step: Vec2, map: &Map) -> bool {
        let end = map.travel(self.stats.hull(), self.body.position(), step);
        let mark = map.mark(map.cell_at(end));
        let is_clear = is_unbent(self.body.at + step, end.truncate())
            && !(mark.is_burning() | mark.is_warded());
        if is_clear {
            self.body.move_to(end);
        }
        is_clear
    }

    /// The most of a step that leads into no fire or ward, unless it is in one or means to be.
    #[inline(always)]
    fn clear_of_hazards(&self, step: Vec2, map: &Map) -> Vec2 {
        let is_shunned = |step: Vec2| {
            let mark = map.mark(map.cell_at(self.body.position() + step.extend(0.0)));
            mark.is_warded() | (mark.is_burning() & (self.stats.fire_fear > 0.0))
        };
        if !is_shunned(step) || is_shunned(Vec2::ZERO) || self.route.pays_toll() {
            return step;
        }
        [step.with_x(0.0), step.with_y(0.0)]
            .into_iter()
            .find(|&part| !is_shunned(part))
            .unwrap_or_default()
    }

    /// Takes any step, sliding along what is in its way.
    #[inline(never)]
    pub(super) fn travel(&mut self, step: Vec2, rise: f32, walker: Walker, world: &WorldState) {
        let (start, map, hull) = (self.body.position(), &world.map, self.stats.hull());
        let safe = if walker.is_alone() { step } else { self.clear_of_hazards(step, map) };
        if !self.stats.walks() {
            self.glide(world, safe, rise, self.seconds(world));
        } else if safe != Vec2::ZERO {
            self.body.move_to(map.travel(hull, start, safe));
            // In a crowd it takes corners tightly, so it must not lose its pace along a wall.
            let slide = self.body.at - start.truncate();
            if self.steering.is_jostled
                && self.steering.merges()
                && self.steering.follows_route()
                && !is_unbent(safe, slide)
            {
                let brisk = self.clear_of_hazards(at_most(slide * BRISK, safe.length()), map);
                self.body.move_to(map.travel(hull, start, brisk));
            }
        }
        // A wall or a hazard may have bent the step toward a neighbour.
        let moved = self.body.at - start.truncate();
        if !walker.is_alone() && self.body.at != start.truncate() + step && !self.lod_state.dozing {
            let share = walker.share_of(moved);
            if share < 1.0 {
                let short =
                    map.at_height(hull, map.travel(hull, start, moved * share), self.body.z);
                let has_room = walker.share_of((short - start).truncate()) > 0.9;
                self.body.move_to(if has_room { short } else { start });
            }
        }
    }
}
