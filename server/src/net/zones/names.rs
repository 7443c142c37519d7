//! Keeps the [register](crate::cluster::NameRegister) of names in step with this zone.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use throng_protocol::EntityId;
use throng_protocol::command::Leave;
use throng_sim::Sim;

use super::call::{Router, Strangers, Subject};
use crate::CommandError;
use crate::cluster::HeldNames;
use crate::net::context::ServerContext;

/// How often a zone looks whether its files have placed anything new.
const GLANCE: Duration = Duration::from_millis(500);

pub(super) fn no_name_now(cause: anyhow::Error) -> CommandError {
    CommandError::Zones(format!("no name can be given just now: {cause:#}"))
}

/// Makes a player's join find any bearer of its name in another zone.
pub(crate) async fn hold_name(
    context: &Arc<ServerContext>,
    name: Option<&str>,
) -> Result<Option<HeldNames>, CommandError> {
    let Some((name, router)) = name.zip(Router::of(context)) else { return Ok(None) };
    let newcomers = [Subject::Name(name.into())].into();
    let held = router.meet(&Strangers { newcomers, ..Strangers::default() }).await?;
    router.register.enter_player(name).await.map_err(no_name_now)?;
    Ok(held)
}

/// In a zone, its name is free once that is stored.
pub(crate) async fn remove_player(
    context: &Arc<ServerContext>,
    player: EntityId,
) -> Result<(), CommandError> {
    let (tick, leave) = (&context.tick, vec![Leave::new(player).into()].into());
    let mut entry = None;
    if let Some(router) = Router::of(context)
        && let Some(name) =
            tick.reserve().await?.query(move |sim| sim.name_of(player).map(String::from)).await?
    {
        entry = router.register.entry_of_player(&name).await.zip(Some(router.register));
    }
    let applied = tick.reserve().await?.apply_at_once(leave).await?;
    if let Some((entry, register)) = entry.filter(|_| applied.stale.is_empty()) {
        tick.reserve().await?.apply(Vec::new().into()).await?;
        register.strike(entry).await;
    }
    Ok(())
}

impl Router {
    /// Enters the names that no command gave: those from the files, and those of a restored backup.
    pub(super) async fn keep_register(self) -> Result<(), CommandError> {
        let (tick, register, mut entered) = (&self.context.tick, &self.register, None);
        loop {
            let files = tick.reserve().await?.query(Sim::files_digest).await?;
            if entered == Some(files) || register.has_vouched(self.here, files).await {
                entered = Some(files);
            } else {
                let names = tick.reserve().await?.query(Sim::names).await?;
                if register.enter(Vec::from_iter(names.iter().map(String::as_str))).await.is_ok() {
                    _ = register.vouch(files).await;
                }
            }
            tokio::time::sleep(GLANCE).await;
        }
    }

    /// For each, true only if it is a name that none of some zones can have.
    pub(super) async fn are_unknown_to(
        &self,
        zones: Vec<u32>,
        subjects: Vec<&Subject>,
    ) -> Result<Vec<bool>, CommandError> {
        let files = self.context.tick.reserve().await?.query(Sim::files_digest).await?;
        let vouched = zones.into_iter().map(|zone| self.register.has_vouched(zone, files));
        let is_whole = !join_all(vouched).await.contains(&false);
        let names = subjects.iter().filter_map(|one| one.name()).filter(|_| is_whole).collect();
        let mut lacks = self.register.lacks(names).await.into_iter();
        Ok(subjects.iter().map(|one| one.name().and_then(|_| lacks.next()) == Some(true)).collect())
    }
}
