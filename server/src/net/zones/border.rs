//! Carries reports between zones, as plain NATS messages. Each says all that the last one did, so
//! one that is lost is not missed, and no zone ever waits for another.

use std::collections::BTreeMap;
use std::time::Duration;

use bytes::{Buf, Bytes};
use futures_util::{FutureExt, StreamExt};
use throng_protocol::EntityId;
use throng_sim::internal::BorderMessage;
use tokio::sync::mpsc;

use super::call::Router;
use crate::CommandError;
use crate::store::{Batch, Purpose, SeatClaim};

/// The ticks whose reports may wait to be sent.
const MAX_WAITING: usize = 8;
/// After a stall, no more than this many of each zone's latest are taken in.
const MAX_BEHIND: usize = 3;
const STATS_EVERY: Duration = Duration::from_millis(500);

/// The sender's zone and the length of its report, and then the report and the echoes.
fn encode(from: u32, BorderMessage { report, echoes, .. }: &BorderMessage) -> Bytes {
    [&from.to_le_bytes()[..], &(report.len() as u32).to_le_bytes(), report, echoes].concat().into()
}

fn decode(mut bytes: Bytes) -> Option<(u32, [Bytes; 2])> {
    let (from, length) = (bytes.try_get_u32_le().ok()?, bytes.try_get_u32_le().ok()? as usize);
    (length <= bytes.len()).then(|| (from, [bytes.split_to(length), bytes]))
}

/// Runs until the world stops.
pub(super) async fn exchange(router: Router) {
    tokio::select! {
        _ = send(&router) => {}
        _ = receive(&router) => {}
        _ = count(&router) => {}
    }
}

async fn send(Router { context, cluster, here, .. }: &Router) -> Result<(), CommandError> {
    let (sender, mut stored) = mpsc::channel(MAX_WAITING);
    context.tick.reserve().await?.export_to(sender);
    while let Some(messages) = stored.recv().await {
        for message in messages {
            let (subject, bytes) =
                (cluster.nats.subject(message.to, "border"), encode(*here, &message));
            cluster.metrics.border_bytes.inc_by(bytes.len() as u64);
            if let Err(cause) = cluster.nats.client.publish(subject, bytes).await {
                tracing::warn!("a report for zone {} was not sent: {cause}", message.to);
            }
        }
    }
    Ok(())
}

async fn receive(router: &Router) -> Result<(), CommandError> {
    let (nats, tick, mut last_fault) = (&router.cluster.nats, &router.context.tick, None);
    let mut messages = nats
        .client
        .subscribe(nats.subject(router.here, "border"))
        .await
        .or(Err(CommandError::Stopped))?;
    while let Some(first) = messages.next().await {
        let mut latest = BTreeMap::<u32, Vec<_>>::new();
        let waiting =
            std::iter::once(first).chain(std::iter::from_fn(|| messages.next().now_or_never()?));
        for (from, message) in waiting.filter_map(|message| decode(message.payload)) {
            let own = latest.entry(from).or_default();
            own.drain(..own.len().saturating_sub(MAX_BEHIND - 1));
            own.push(message);
        }
        // All are queued before any is awaited, so that they meet one gap between ticks.
        let mut outcomes = Vec::new();
        for [report, echoes] in latest.into_values().flatten() {
            let batch = Batch { commands: Vec::new(), purpose: Purpose::Border(report) };
            outcomes.push(tick.reserve().await?.apply_at_once(batch));
            tick.reserve().await?.echo(echoes);
        }
        for outcome in outcomes {
            match outcome.await {
                Ok(applied) => seat(router, applied.ids.concat()).await?,
                Err(cause) if last_fault.as_ref() == Some(&cause) => {}
                Err(cause) => tracing::error!("{}", last_fault.insert(cause)),
            }
        }
    }
    Ok(())
}

/// Each player that has come has the grace time for its client to follow.
async fn seat(Router { context, .. }: &Router, players: Vec<EntityId>) -> Result<(), CommandError> {
    if players.is_empty() {
        return Ok(());
    }
    let seats = context.tick.reserve().await?.query(move |sim| {
        let (frame, seats) =
            (sim.frame(&[]), sim.seats().filter(|(player, ..)| players.contains(player)));
        let claim = |(player, seat, _)| {
            Some((player, frame.avatar(player)?.last_input, SeatClaim::from_bytes(seat)?))
        };
        Vec::from_iter(seats.filter_map(claim))
    });
    for (player, last_input, claim) in seats.await? {
        if let Some(seat) = context.seats.add_arrival(player, last_input, claim) {
            tokio::spawn(super::vacate(context.clone(), seat, context.limits.grace_ms));
        }
    }
    Ok(())
}

async fn count(Router { context, cluster, .. }: &Router) -> Result<(), CommandError> {
    let (mut shut, mut blocked) = (None, Vec::new());
    while let Some(stats) = context.tick.reserve().await?.query(|sim| sim.zone_stats()).await? {
        cluster.metrics.take_in(&stats);
        match (
            shut.replace(stats.shut.clone()).is_some_and(|before| before != stats.shut),
            &stats.shut[..],
        ) {
            (true, []) => tracing::info!("every border is open"),
            (true, zones) => {
                tracing::warn!(?zones, "borders are shut, since these zones are silent")
            }
            _ => {}
        }
        if std::mem::replace(&mut blocked, stats.blocked) != blocked && !blocked.is_empty() {
            tracing::warn!(zones = ?blocked, "a hand-off from these zones waits, with all behind it: this zone is full, or its files lack the archetype or the faction");
        }
        tokio::time::sleep(STATS_EVERY).await;
    }
    Ok(())
}
