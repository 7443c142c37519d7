//! `move`: goes to a place or a creature, follows one, holds a formation, or walks a lane.

use glam::{Vec2, Vec3};
use throng_protocol::internal::direction_of;

use super::time_limit::TimeLimit;
use super::{Action, Needs, Status};
use crate::base::keys::Params;
use crate::base::keys::kind::{Distance, Flag, Length, OneOf};
use crate::base::time::Ticks;
use crate::behaviour::actor::{Actor, Walk};
use crate::rules::encounter::{Spot, read_spot};
use crate::space::nav::Priority;
use crate::state::enemy::{Progress, Setback};
use crate::state::world::Member;

const GOING: u8 = 1;
const THERE: u8 = 2;
/// Seconds between two looks at a creature that it goes to.
const FOLLOW_S: f32 = 0.25;
/// The same for a place that it stays at.
const REVIEW_S: f32 = 1.5;
/// A goal that has moved less than this, in metres, is not worth a step.
const SLACK: f32 = 0.6;
/// This near to a waypoint of a lane, it makes for the next.
const WAYPOINT: f32 = 1.5;

#[derive(Clone, Copy)]
enum Formation {
    Line,
    Wedge,
    Column,
    Ring,
}

pub(super) struct Move {
    /// `None` for its route.
    to: Option<Spot>,
    within: Option<f32>,
    follows: bool,
    formation: Option<Formation>,
    spacing: f32,
    time_limit: TimeLimit,
}

impl Action for Move {
    fn read(params: &mut Params) -> Move {
        let doc = "Where it goes: a `[place]`, a position, `home`, a creature, the first of a group, or `route` for each waypoint of its route in turn.";
        let is_lane = params.peek("to").is_some_and(|node| node.value.as_text() == Some("route"));
        let to = if is_lane {
            params.raw("to", doc, serde_json::Value::default).and(None)
        } else {
            read_spot(params, "to", doc)
        };
        if !params.has("to") {
            params.lack(&["to"], "`to` is missing".into());
        }
        let formations = [
            ("line", Formation::Line),
            ("wedge", Formation::Wedge),
            ("column", Formation::Column),
            ("ring", Formation::Ring),
        ];
        let formation = params.maybe(
            "formation",
            OneOf(&formations),
            "Each of its pack takes its own place in this, round where it goes.",
        );
        for key in
            ["follow", "formation", "within"].into_iter().filter(|key| is_lane && params.has(key))
        {
            params.refuse(key, "this does not go with `to = \"route\"`");
        }
        if params.has("spacing") && !params.has("formation") {
            params.refuse("spacing", "`spacing` needs a `formation`");
        }
        Move {
            to,
            within: params.maybe(
                "within",
                Distance,
                "How near will do. By default it stops a metre short of a creature.",
            ),
            follows: params.or(
                "follow",
                Flag,
                false,
                "It is not done when it is there, but goes on as its goal moves.",
            ),
            formation,
            spacing: params.or("spacing", Length(0.1..=64.0), 2, "Between two in a formation."),
            time_limit: TimeLimit::read(params),
        }
    }

    fn enter(&self, me: &mut Actor) {
        self.time_limit.start(me);
    }

    fn tick(&self, me: &mut Actor) -> Status {
        if self.time_limit.status(me) == Status::Done {
            return Status::Done;
        }
        let status = match &self.to {
            Some(spot) => self.go(me, spot),
            None => walk_the_lane(me),
        };
        me.wake_in(me.mind.progress.pause.min(self.time_limit.left(me)));
        status
    }

    fn needs(&self) -> Needs {
        if self.to.is_none() { Needs::Nothing } else { Needs::Surroundings }
    }
}

impl Move {
    fn go(&self, me: &mut Actor, spot: &Spot) -> Status {
        let is_moving = matches!(spot, Spot::Of(_));
        if me.pause_ends() {
            me.mind.progress.pause = me.ticks(if is_moving { FOLLOW_S } else { REVIEW_S });
            if is_moving || me.mind.progress.step != GOING {
                let Some(&(at, member)) = me.spots(spot, &me.asker()).first() else {
                    return Status::failed(
                        me,
                        if is_moving { Setback::Nobody } else { Setback::NoPlace },
                    );
                };
                self.make_for(me, at, member.filter(|member| member.id != me.id()));
            }
        }

        if me.mind.progress.step == GOING {
            me.doubt_the_queue();
            let (goal, within) = (me.mind.progress.point, me.mind.progress.velocity.x);
            match me.walk() {
                _ if me.stats.gap(me.body, goal).length() <= within => {}
                Walk::Arrived => {}
                Walk::Failed if !self.follows || me.route.has_failed() => return Status::Failed,
                _ => return Status::Running,
            }
            me.mind.progress.step = THERE;
            me.stand();
        }
        me.target().into_iter().for_each(|target| me.face(target.at));
        Status::done_if(!self.follows)
    }

    /// Keeps its goal in the progress's `point`, and how near will do in the `velocity`.
    fn make_for(&self, me: &mut Actor, at: Vec3, member: Option<Member>) {
        let (goal, quarry) = match self.formation {
            Some(formation) => (self.place_in(me, formation, at, member), None),
            None => (at, member),
        };
        let within = self
            .within
            .unwrap_or(quarry.map_or(0.0, |quarry| quarry.radius + me.stats.radius + 1.0));
        let progress = me.mind.progress;
        if progress.step != GOING && me.stats.gap(me.body, goal).length() <= within + SLACK {
            me.mind.progress.step = THERE;
        } else if progress.step != GOING || progress.point.distance(goal) > SLACK {
            match quarry {
                Some(quarry) => me.pursue(quarry.id, goal, within),
                None => me.set_out(goal, Priority::Search, within.max(SLACK), me.speed()),
            }
            me.mind.progress =
                Progress { step: GOING, point: goal, velocity: Vec3::X * within, ..progress };
        }
    }

    /// Its place among those of its pack who are not at the head. A wall may bring that nearer.
    fn place_in(&self, me: &Actor, formation: Formation, at: Vec3, head: Option<Member>) -> Vec3 {
        let others = me
            .view
            .living_in(me.character.origin.pack())
            .filter(|&id| head.is_none_or(|head| head.id != id));
        let (rank, count) = others
            .fold((0, 0), |(rank, count), id| (rank + u16::from(id < me.id()), count + 1_u16));
        // With nobody at the head, the first of them stands there.
        let number = rank + u16::from(head.is_some());
        let (row, side) = (f32::from(number.div_ceil(2)), if number % 2 == 1 { 1.0 } else { -1.0 });
        let offset = match formation {
            Formation::Line => Vec2::new(0.0, side * row),
            Formation::Wedge => Vec2::new(-row, side * row) * 0.75,
            Formation::Column => Vec2::new(-f32::from(number), 0.0),
            Formation::Ring => {
                let (count, rank) = (f32::from(count.max(1)), f32::from(rank));
                direction_of(360.0 * rank / count) * (count / std::f32::consts::TAU).max(1.0)
            }
        };
        let facing = match (formation, head) {
            (Formation::Ring, _) => Vec2::X,
            (_, Some(head)) => head.facing,
            (_, None) => (at - me.home()).truncate().normalize_or(Vec2::X),
        };
        me.map().travel(me.stats.hull(), at, facing.rotate(offset) * self.spacing)
    }
}

/// It keeps its next waypoint, so an interruption skips nothing.
fn walk_the_lane(me: &mut Actor) -> Status {
    let (route, next) = (&me.character.origin.route, me.character.waypoint as usize);
    let Some(&stop) = route.get(next) else {
        return if route.is_empty() { Status::failed(me, Setback::NoPlace) } else { Status::Done };
    };
    let (goal, is_last) =
        (me.map().resolve_from(stop, me.stats.medium, me.body.z), next + 1 == route.len());
    me.mind.progress.pause = me.ticks(FOLLOW_S);
    if me.mind.progress.step != GOING {
        me.set_out(goal, Priority::Search, WAYPOINT, me.speed());
        me.mind.progress.step = GOING;
    }
    match me.walk() {
        Walk::Failed => Status::Failed,
        Walk::Underway if is_last || goal.distance(me.position()) > WAYPOINT => Status::Running,
        _ => {
            (me.character.waypoint, me.mind.progress.step) = (next as u32 + 1, 0);
            me.mind.progress.pause = Ticks::ZERO;
            Status::done_if(is_last)
        }
    }
}
