//! One enemy as it thinks: it may read the whole world, write itself, and queue effects.

mod neighbours;
mod places;
mod query;
mod reach;
mod walk;

use glam::{Vec2, Vec3};

use throng_protocol::{EntityId, NameId, Tick};

pub(crate) use query::{ActorQuery, Candidates};
pub use reach::Unreachable;
pub(crate) use walk::HINDERED_S;
pub use walk::Walk;

use crate::base::random::Dice;

use crate::base::time::Ticks;
use crate::rules::archetype::ArchetypeStats;
use crate::rules::archetype::Cone;
use crate::rules::encounter::ImpactId;
use crate::rules::key::{Effects, Group, Key};

use crate::space::map::Map;
use crate::space::nav::Route;
use crate::state::enemy::{Body, Character, LodState, Memory, Mind, Progress, Setback, Steering};
use crate::state::world::{Asker, Blow, DeferredEffect, Effect, Member, WorldView};

/// The enemy for which an action or a fact runs.
///
/// Enemies think in parallel. To keep a world deterministic, take all state from here, all chance
/// from [`Actor::dice`], and all time from [`Actor::elapsed`].
pub struct Actor<'a> {
    pub(crate) view: &'a WorldView<'a>,
    pub(crate) body: &'a Body,
    pub(crate) stats: &'a ArchetypeStats,
    pub(crate) lod_state: &'a mut LodState,
    /// The time that [`Actor::elapsed`] adds for a nap, and the deadline that its action has set.
    pub(crate) overslept: Ticks,
    pub(crate) deadline: Ticks,
    pub(crate) row: u32,
    pub(crate) role: ActionSettings,
    /// Why its action is failing in this tick, if it has said.
    pub(crate) setback: Option<Setback>,
    pub(crate) memory: &'a mut Memory,
    pub(crate) mind: &'a mut Mind,
    pub(crate) steering: &'a mut Steering,
    pub(crate) route: &'a mut Route,
    pub(crate) character: &'a mut Character,
    effects: &'a mut Vec<DeferredEffect>,
}

/// What the active state says about how its action is done.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ActionSettings {
    pub speed: f32,
    pub once: bool,
    pub evades: bool,
    /// What the action's cooldown is kept under: its slot, or else its state.
    pub cooldown_key: NameId,
    /// What its events call it.
    pub slot: NameId,
}

impl ActionSettings {
    pub const NONE: ActionSettings = ActionSettings {
        speed: 0.0,
        once: false,
        evades: false,
        cooldown_key: NameId(0),
        slot: NameId(0),
    };
}

/// An enemy's target, as the enemy remembers it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Target {
    /// Who it is.
    pub id: EntityId,
    /// Where it was last in sight.
    pub at: Vec3,
    /// Whether it is in sight in this very tick.
    pub in_sight: bool,
}

impl<'a> Actor<'a> {
    /// Its id.
    pub fn id(&self) -> EntityId {
        self.body.id
    }

    /// The tick that is running.
    pub fn tick(&self) -> Tick {
        self.view.world.tick
    }

    pub(crate) fn is_in_a_zone(&self) -> bool {
        self.view.world.zone.is_some()
    }

    /// The time since it last thought: one tick, or more while it dozes and after [`Actor::wake_in`].
    #[inline]
    pub fn elapsed(&self) -> Ticks {
        Ticks(self.lod_state.elapsed().0 + self.overslept.0)
    }

    /// Says that the running action has nothing to do for this long, unless its walk ends, it comes
    /// to see a target, or a command or a signal reaches it. It may still run sooner.
    #[inline]
    pub fn wake_in(&mut self, ticks: Ticks) {
        self.deadline = ticks;
    }

    /// Brings its clocks up to date after a nap.
    #[inline(always)]
    pub(crate) fn catch_up(&mut self) {
        let owed = self.lod_state.nap.settle();
        if !owed.is_zero() {
            self.mind.pass_time(owed);
            if self.memory.target.is_some() && !self.memory.in_sight() {
                self.memory.unseen_for.count_up(owed);
            }
            // The rest nap only when calm, so their mood is from whatever woke them.
            if self.lod_state.is_engaged() {
                self.calm_down(owed);
            }
        }
    }

    #[inline(always)]
    pub(crate) fn calm_down(&mut self, time: Ticks) {
        let points = self.stats.temper.settle_per_s * self.view.world.rate.tick_s * time.0 as f32;
        self.memory.calm_down(points);
    }

    /// A length of time in seconds.
    #[inline]
    pub fn seconds(&self, ticks: Ticks) -> f32 {
        self.view.world.rate.seconds(ticks)
    }

    /// The fewest ticks that last this long.
    #[inline]
    pub fn ticks(&self, seconds: f32) -> Ticks {
        self.view.world.rate.ticks(seconds)
    }

    /// Where it is.
    #[inline]
    pub fn position(&self) -> Vec3 {
        self.body.position()
    }

    /// The unit vector along which it points.
    pub fn heading(&self) -> Vec3 {
        self.body.heading()
    }

    /// Where it spawned, or last arrived under orders.
    pub fn home(&self) -> Vec3 {
        self.character.home
    }

    /// Its health, from 0 to 100.
    #[inline]
    pub fn health_percent(&self) -> f32 {
        self.body.health * 100.0 / self.stats.max_health
    }

    /// The target that it remembers.
    #[inline]
    pub fn target(&self) -> Option<Target> {
        let (at, in_sight) = (self.memory.last_known, self.memory.in_sight());
        self.memory.target.map(|id| Target { id, at, in_sight })
    }

    /// What the running action keeps between ticks.
    #[inline]
    pub fn progress(&mut self) -> &mut Progress {
        &mut self.mind.progress
    }

    /// Takes the elapsed time off the progress's `timer`, and says whether that has run out.
    #[inline]
    pub fn timer_ends(&mut self) -> bool {
        let elapsed = self.elapsed();
        self.mind.progress.timer.count_down(elapsed)
    }

    /// Takes the elapsed time off the progress's `pause`, and says whether that has run out.
    #[inline]
    pub fn pause_ends(&mut self) -> bool {
        let elapsed = self.elapsed();
        self.mind.progress.pause.count_down(elapsed)
    }

    /// Its own random numbers.
    pub fn dice(&mut self) -> &mut Dice {
        &mut self.character.dice
    }

    /// A length of time drawn evenly from a range.
    pub fn draw(&mut self, (least, most): (Ticks, Ticks)) -> Ticks {
        Ticks(least.0 + self.dice().below(most.0.saturating_sub(least.0).saturating_add(1)))
    }

    /// Whether the cooldown of the running action's slot, or else of its state, has run out.
    #[inline]
    pub fn is_ready(&self) -> bool {
        !self.mind.is_cooling(self.role.cooldown_key)
    }

    /// Starts that cooldown. It keeps running after the state is left.
    pub fn start_cooldown(&mut self, length: Ticks) {
        self.mind.start_cooldown(self.role.cooldown_key, length);
    }

    /// Forgets its target, its suspicion and its grudges.
    pub fn forget(&mut self) {
        self.memory.forget();
        self.memory.suspicious_for = Ticks::ZERO;
        self.forgive();
    }

    pub(crate) fn forgive(&mut self) {
        if std::mem::take(&mut self.memory.aggrieved) {
            self.character.extras().threat_table.forgive();
        }
    }

    /// Strikes a creature at the end of the tick, if it is then within `reach` and the ray is
    /// clear.
    pub fn strike(&mut self, target: EntityId, reach: f32, damage: f32) {
        if reach.is_finite() && damage.is_finite() && damage >= 0.0 {
            self.cause(Effect::Strike(Blow {
                target,
                reach,
                cone: Cone::new(360.0),
                damage,
                impact: ImpactId::default(),
                slot: self.role.slot,
                point: self.position(),
                way: self.body.facing,
            }));
        }
    }

    /// Has some effects carried out at the end of the tick.
    #[inline]
    pub fn run(&mut self, effects: Effects) {
        if !effects.is_empty() {
            self.cause(Effect::Run(effects));
        }
    }

    /// The members of a group, in its order.
    pub fn members(&self, group: Group) -> Vec<Member> {
        self.view.members(group, &self.asker())
    }

    /// How many stacks of a status it has.
    pub fn stacks(&self, status: &str) -> u8 {
        self.view.world.encounter.statuses.stacks(self.id(), Key::of(status))
    }

    /// Says why its action is about to fail, for `throng why` to tell.
    pub fn blame(&mut self, setback: Setback) {
        self.setback = Some(setback);
    }

    pub(crate) fn asker(&self) -> Asker<'_> {
        self.view.asker(self.body, self.memory, self.character)
    }

    /// Makes a sound, which other enemies within `radius` hear in the next tick.
    pub fn make_noise(&mut self, radius: f32) {
        if radius.is_finite() && radius > 0.0 {
            self.cause(Effect::Noise { radius });
        }
    }

    #[inline]
    pub(crate) fn map(&self) -> &'a Map {
        &self.view.world.map
    }

    pub(crate) fn cause(&mut self, effect: Effect) {
        self.effects.push(DeferredEffect { who: self.body.id, row: self.row, effect });
    }

    #[inline]
    pub(crate) fn in_fire(&self) -> bool {
        self.map().burning_cell_at(self.position()).is_some() && !self.stats.flies()
    }

    /// Whether one of its pack has just given up.
    pub(crate) fn is_recalled(&self) -> bool {
        self.view.world.recalls.contains_key(&self.character.origin.pack)
    }

    /// Where danger lies: the target, or else the spot that it suspects.
    pub(crate) fn threat(&self) -> Option<Vec3> {
        self.target().map(|target| target.at).or(self.memory.suspicion())
    }

    /// A unit vector from a point to it; any, if it stands on that point.
    pub(crate) fn away_from(&mut self, point: Vec2) -> Vec2 {
        (self.body.at - point).try_normalize().unwrap_or_else(|| self.dice().direction())
    }

    /// True once in so many seconds, and in different ticks for different enemies.
    #[inline]
    pub(crate) fn is_due(&self, seconds: f32) -> bool {
        self.phase() % self.view.world.rate.period(seconds)
            < self.lod_state.elapsed().0 + self.lod_state.nap.missed().0
    }

    /// How long it is until that is next true.
    #[inline]
    pub(crate) fn until_due(&self, seconds: f32) -> Ticks {
        let period = self.view.world.rate.period(seconds);
        Ticks(period - self.phase() % period)
    }

    #[inline]
    fn phase(&self) -> u32 {
        (self.tick().0 as u32).wrapping_add(self.id().get() as u32)
    }
}
