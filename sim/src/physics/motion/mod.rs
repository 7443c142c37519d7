//! Moves bodies as their steering asks: turning, keeping out of each other, and sliding along walls.
//!
//! Enemies go in batches, and each stage of a step is done for a whole [`batch`] before the next.

mod batch;
mod block;
mod coast;
mod outlook;
mod post;
mod rows;
mod step;
mod stride;
mod vertical;
mod walls;

use glam::{Vec2, Vec3};

pub(crate) use rows::{MotionContext, RowBlock};

pub(crate) use coast::Spans;

use crate::base::lanes::choose;
use crate::physics::crowd::PATIENCE_S;
use crate::rules::archetype::ArchetypeStats;
use crate::space::nav::{Heading, Route};
use crate::state::enemy::{Body, Drive, LodState, Memory, Steering, Urge};
use crate::state::spatial::Neighbour;
use crate::state::world::WorldState;

/// How many legs of its route a dozing enemy walks in one step.
const MAX_LEGS: u32 = 6;
/// One that waits for a ladder counts no more than this many seconds as a stall.
const LADDER_STALL_S: f32 = 0.5;
/// The patience of one that breaks off a fight.
const PANIC_S: f32 = 0.1;

/// The parts of one enemy that motion needs.
struct Mover<'a> {
    pub row: u32,
    pub body: &'a mut Body,
    pub steering: &'a mut Steering,
    pub route: &'a mut Route,
    pub memory: &'a Memory,
    pub stats: &'a ArchetypeStats,
    pub lod_state: &'a mut LodState,
}

/// What an enemy would do if it were alone.
#[derive(Clone, Copy, Default)]
struct DesiredMotion {
    /// These three are as in a [`step::Gait`].
    look: Vec2,
    walk: f32,
    strafe: Vec2,
    /// Metres up.
    rise: f32,
    urge: Urge,
    /// Metres that a dozing one has covered already, on legs before this.
    walked: f32,
    /// Whether it stands at a link that it must cross.
    at_link: bool,
}

impl Mover<'_> {
    #[inline(always)]
    fn seconds(&self, world: &WorldState) -> f32 {
        self.lod_state.step_s(world.rate)
    }

    /// Whether it flees or is under orders, and so must get out of a mob.
    #[inline(always)]
    fn is_urgent(&self) -> bool {
        self.route.is_urgent() & !self.steering.pursues()
    }

    /// For how many seconds it is held up before it may claim the right of way.
    #[inline(always)]
    fn patience_s(&self) -> f32 {
        choose(self.is_urgent() & self.lod_state.is_engaged(), PANIC_S, PATIENCE_S)
    }

    /// As its neighbours know it.
    #[inline(always)]
    fn solid(&self) -> Neighbour {
        Neighbour::of(self.body, self.stats, self.row)
    }

    #[inline(always)]
    fn desired(&mut self, world: &WorldState) -> DesiredMotion {
        let urge = if self.lod_state.is_engaged() { Urge::Waiting } else { Urge::Idle };
        let desired = DesiredMotion { urge, ..DesiredMotion::default() };
        let evasion = self.steering.evasion;
        let drive = if evasion == Vec2::ZERO {
            self.steering.drive
        } else {
            Drive::Velocity(evasion.extend(0.0))
        };
        match drive {
            Drive::Route { speed, within, z, queues } => {
                let mut desired = self.follow(
                    world,
                    DesiredMotion {
                        walk: speed * self.body.scales.speed.get() * self.seconds(world),
                        ..desired
                    },
                    within,
                    z,
                );
                let waits = (queues & self.steering.is_queued)
                    | (world.has_crossings && self.waits_for_ladder(world));

                desired.urge = if waits { Urge::Waiting } else { Urge::Walking };
                desired
            }
            Drive::Stand if self.steering.is_returning() => self.return_to_post(world, desired),
            Drive::Stand => DesiredMotion { look: self.look(Vec3::ZERO), ..desired },
            Drive::Velocity(velocity) => {
                let step = velocity * (self.body.scales.speed.get() * self.seconds(world));
                DesiredMotion {
                    look: self.look(velocity),
                    strafe: step.truncate(),
                    rise: step.z,
                    urge: if self.lod_state.is_engaged() && evasion == Vec2::ZERO {
                        Urge::Waiting
                    } else {
                        Urge::Walking
                    },
                    ..desired
                }
            }
        }
    }

    /// Makes for the next point of the route.
    #[inline(always)]
    fn follow(
        &mut self,
        world: &WorldState,
        mut desired: DesiredMotion,
        near: f32,
        z: f32,
    ) -> DesiredMotion {
        for _ in 0..MAX_LEGS {
            let (point, last) =
                match self.route.follow(&world.nav, &world.map, self.body.position(), world.tick) {
                    Heading::Toward { point, last } => (point, last),
                    Heading::ToLink(point) => {
                        desired.at_link = self.is_at_link(point);
                        (point, false)
                    }
                    Heading::Idle | Heading::Failed => break,
                };
            let offset = point - self.body.at;
            let arrived = last & (offset.length_squared() <= near * near);
            (self.steering.on_last_leg, self.steering.arrived) = (last, arrived);
            if self.stats.swims() {
                (desired.walk, desired.rise) =
                    self.split_stride(&world.map, desired.walk, offset.length(), z);
                self.body.climb = Vec2::new(desired.walk, desired.rise).normalize_or_zero().y;
            }
            if arrived {
                break;
            }
            if !self.lod_state.dozing
                || last
                || offset.length() >= desired.walk
                || offset == Vec2::ZERO
            {
                return DesiredMotion { look: offset, ..desired };
            }
            let hull = self.stats.hull();
            let end = world.map.travel(hull, self.body.position(), offset);
            let rise = end.z - world.map.ground(self.body.position());
            self.body.move_to(world.map.at_height(hull, end, self.body.z + rise));
            (desired.walk, desired.walked) =
                (desired.walk - offset.length(), desired.walked + offset.length());
        }
        desired
    }

    /// One that is jostled need not stand on the very spot.
    fn is_at_link(&self, point: Vec2) -> bool {
        let reach = 0.1 + self.stats.radius * (0.5 + 2.0 * self.steering.stalled_s.min(1.0));
        self.body.at.distance(point) <= reach
    }

    /// One that is held up on its way to a ladder in use waits its turn, however long that takes.
    #[inline(never)]
    fn waits_for_ladder(&mut self, world: &WorldState) -> bool {
        let is_busy = |ladder| world.reservations.is_busy(ladder, world.tick);
        let waits = self.steering.stalled_s > 0.0 && self.route.next_link().is_some_and(is_busy);
        if waits {
            self.steering.stalled_s = self.steering.stalled_s.min(LADDER_STALL_S);
        }
        waits
    }

    /// Where it was told to look, or else `otherwise`. A swimmer pitches toward it.
    #[inline(always)]
    fn look(&mut self, otherwise: Vec3) -> Vec2 {
        let look = if self.steering.look == Vec3::ZERO { otherwise } else { self.steering.look };
        if self.stats.swims()
            && let Some(direction) = look.try_normalize()
        {
            let most = if self.stats.turn.x > 0.0 && !self.lod_state.dozing {
                self.stats.turn.y
            } else {
                2.0
            };
            self.body.climb += (direction.z - self.body.climb).clamp(-most, most);
        }
        look.truncate()
    }
}
