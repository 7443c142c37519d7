//! Lets a host talk to any zone: each request goes to the zones that it is about.

mod border;
mod call;
mod commands;
mod locate;
mod names;
mod paths;
mod plan;
mod queries;

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use throng_protocol::{Answer, Applied, Area, Cursor, EventPage, Query, Subscription, Who};
use tokio::sync::OwnedMutexGuard;

pub(crate) use call::describe_enemy;
use call::{Call, Router, Subject};
pub(crate) use names::{hold_name, hold_placed_names};

use crate::CommandError;
use crate::net::context::ServerContext;
use crate::net::seats::Seat;
use crate::store::Batch;
use crate::tick::RequestPermit;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

type Later<T> = BoxFuture<'static, Result<T, CommandError>>;

/// Keeps one caller's requests in order as they go to other zones.
pub(crate) type Turn = Arc<tokio::sync::Mutex<()>>;

/// Starts to exchange reports with the other zones and to answer their calls, if this is a zone.
pub(crate) fn start(context: &Arc<ServerContext>) {
    if let Some(router) = Router::of(context) {
        tokio::spawn(border::exchange(router.clone()));
        tokio::spawn(router.clone().enter_first_names());
        tokio::spawn(router.answer_calls());
    }
}

/// Runs once those that were first polled before it are done.
fn in_turn<T>(
    turn: &Turn,
    work: impl Future<Output = Result<T, CommandError>> + Send + 'static,
) -> Later<T> {
    let turn = turn.clone();
    async move {
        let _held: OwnedMutexGuard<()> = turn.lock_owned().await;
        work.await
    }
    .boxed()
}

pub(crate) fn apply(
    context: &Arc<ServerContext>,
    permit: RequestPermit,
    turn: &Turn,
    batch: Batch,
) -> Later<Applied> {
    match Router::of(context) {
        Some(router) => in_turn(turn, async move { router.apply(batch).await }),
        None => permit.apply(batch).boxed(),
    }
}

pub(crate) fn inquire(
    context: &Arc<ServerContext>,
    permit: RequestPermit,
    turn: &Turn,
    queries: Vec<Query>,
) -> Later<Vec<Answer>> {
    match Router::of(context) {
        Some(router) => in_turn(turn, async move { router.inquire(queries).await }),
        None => permit.inquire(queries, context.feed.borrow().frames.clone()).boxed(),
    }
}

/// What `/api/enemies` tells of one, if there is such an enemy.
pub(crate) fn enemy(
    context: &Arc<ServerContext>,
    permit: RequestPermit,
    who: Who,
) -> Later<Option<Value>> {
    let Some(router) = Router::of(context) else {
        return describe_enemy(context, permit, who).boxed();
    };
    async move {
        let zone =
            router.locate(Vec::from_iter(Subject::of(&who))).await?.pop().transpose()?.flatten();
        match zone {
            Some((zone, _)) => router.call(zone, Call::Enemy(who)).await,
            None => Ok(None),
        }
    }
    .boxed()
}

/// The states of the enemies in an area, in id order.
pub(crate) fn enemies_in(
    context: &Arc<ServerContext>,
    permit: RequestPermit,
    area: Area,
) -> Later<Vec<Value>> {
    let Some(router) = Router::of(context) else { return call::list_enemies(permit, area).boxed() };
    async move {
        let calls = router
            .zones_near(area)
            .map(|zone| router.call::<Vec<Value>>(zone, Call::EnemiesIn(area)));
        let mut enemies = futures_util::future::try_join_all(calls).await?.concat();
        enemies.sort_by_key(|enemy| enemy["who"].as_u64());
        enemies.dedup_by_key(|enemy| enemy["who"].as_u64());
        call::within_limit(enemies)
    }
    .boxed()
}

/// The next stored events of the zone that was chosen.
pub(crate) fn events(
    context: &Arc<ServerContext>,
    after: Option<Cursor>,
    chosen: Subscription,
) -> Later<EventPage> {
    let refuse = |cause: String| std::future::ready(Err(CommandError::Refused(cause))).boxed();
    match (Router::of(context), chosen.zone) {
        (None, None | Some(0)) => context.history.page(after, chosen, context.tick.tick()).boxed(),
        (Some(router), Some(zone)) if zone < router.grid.count() => {
            async move { router.call(zone, Call::Events(after, chosen)).await }.boxed()
        }
        (Some(router), _) => refuse(format!(
            "give `zone`, from 0 to {}: each zone stores its own events, so read them all, with a cursor for each",
            router.grid.count() - 1
        )),
        (None, _) => refuse("this world has no zones".into()),
    }
}

/// The zone of the player that a client left in another, or that is on its way to this one.
pub(crate) async fn find_seat(
    context: &Arc<ServerContext>,
    digest: Option<[u8; 32]>,
    subject: Option<String>,
) -> Result<Option<u32>, CommandError> {
    let Some(router) = Router::of(context).filter(|_| digest.is_some() || subject.is_some()) else {
        return Ok(None);
    };
    let call = |zone| router.call::<Option<u32>>(zone, Call::Seat(digest, subject.clone()));
    let answers = futures_util::future::join_all((0..router.grid.count()).map(call)).await;
    let told =
        || (0..).zip(&answers).filter_map(|(zone, answer)| Some((zone, (*answer.as_ref().ok()?)?)));
    let found = told().find(|(zone, at)| zone == at).or_else(|| told().next()).map(|(_, at)| at);
    // A newcomer need not wait for a zone that is down.
    match answers.into_iter().find_map(Result::err) {
        Some(cause) if found.is_none() && digest.is_some() => Err(cause),
        _ => Ok(found),
    }
}

/// Removes a seat's player after a while, unless its client has come back.
pub(crate) async fn vacate(context: Arc<ServerContext>, mut seat: Seat, grace_ms: u32) {
    context.seats.vacate(&mut seat);
    tokio::time::sleep(Duration::from_millis(grace_ms.into())).await;
    dismiss(&context, seat).await;
}

/// Removes a seat's player, unless another connection has taken it.
pub(crate) async fn dismiss(context: &Arc<ServerContext>, seat: Seat) {
    let player = seat.player;
    if context.seats.release(seat) {
        // The host may have removed it already.
        _ = names::remove_player(context, player).await;
    }
}

/// The zone that owns a target, if that is another.
pub(crate) async fn find_target(context: &Arc<ServerContext>, name: &str) -> Option<u32> {
    let router = Router::of(context)?;
    let found = router.locate(vec![Subject::Name(name.into())]).await.ok()?.pop()?.ok()??;
    Some(found.0).filter(|&zone| zone != router.here)
}
