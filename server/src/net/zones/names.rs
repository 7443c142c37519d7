//! Keeps the [register](crate::cluster::NameRegister) of names in step with this zone.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use throng_protocol::command::Leave;
use throng_protocol::{Applied, Command, EntityId};
use throng_sim::{Sim, World};

use super::call::{Router, Strangers, Subject};
use crate::CommandError;
use crate::cluster::HeldNames;
use crate::net::context::ServerContext;
use crate::store::Batch;

const RETRY: Duration = Duration::from_secs(1);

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

/// The same for what an edit of the files places. It waits for any zone that may hold such a name.
pub(crate) async fn hold_placed_names(
    context: &Arc<ServerContext>,
    files: &World,
    running: &World,
) -> Option<HeldNames> {
    let (router, mut has_warned) = (Router::of(context)?, false);
    loop {
        match router.hold_placed_names(files, running).await {
            Ok(held) => return held,
            Err(cause) if !std::mem::replace(&mut has_warned, true) => {
                tracing::warn!("an edit waits until its new names can be checked: {cause}")
            }
            Err(_) => tokio::time::sleep(RETRY).await,
        }
    }
}

/// In a zone, its name is free once that is stored.
pub(super) async fn remove_player(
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
    tick.reserve().await?.apply_at_once(leave).await?;
    // It may only have gone to another zone.
    let is_gone =
        move |sim: &Sim| sim.locate(&player.into()).is_none_or(|found| found.id.is_none());
    if let Some((entry, register)) = entry
        && tick.reserve().await?.query(is_gone).await?
    {
        tick.reserve().await?.apply(Vec::new().into()).await?;
        register.strike(entry).await;
    }
    Ok(())
}

impl Router {
    /// Enters the names that it began with: those from the files, or those of a restored backup.
    pub(super) async fn enter_first_names(self) -> Result<(), CommandError> {
        while !self.register.has_vouched(self.here).await {
            let names = self.context.tick.reserve().await?.query(Sim::names).await?;
            let entered =
                self.register.enter(Vec::from_iter(names.iter().map(String::as_str))).await;
            if entered.is_err() || self.register.vouch().await.is_err() {
                tokio::time::sleep(RETRY).await;
            }
        }
        Ok(())
    }

    /// Applies this zone's part of a host's batch.
    pub(super) async fn apply_here(
        &self,
        batch: Batch,
        strangers: &Strangers,
    ) -> Result<Applied, CommandError> {
        let (tick, _held) = (&self.context.tick, self.meet(strangers).await?);
        let mut _placed = None;
        if let [Command::Patch(patch)] = &batch.commands[..] {
            let (running, patch) = (tick.world(), patch.clone());
            let load = move || running.patched(&patch);
            if let Ok(Some(files)) = tokio::task::spawn_blocking(load).await {
                let running = tick.reserve().await?.query(|sim| sim.world().clone()).await?;
                _placed = self.hold_placed_names(&files, &running).await?;
            }
        }
        let names = Vec::from_iter(strangers.newcomers.iter().filter_map(Subject::name));
        // A batch that is refused must not use its names up.
        let commands = if names.is_empty() { Vec::new() } else { batch.commands.clone() };
        if !names.is_empty()
            && tick.reserve().await?.query(move |sim| sim.check(&commands).is_ok()).await?
        {
            self.register.enter(names.clone()).await.map_err(no_name_now)?;
        }
        let applied = tick.reserve().await?.apply(batch).await?;
        // Something may have changed since the check.
        _ = self.register.enter(names).await;
        Ok(applied)
    }

    async fn hold_placed_names(
        &self,
        files: &World,
        running: &World,
    ) -> Result<Option<HeldNames>, CommandError> {
        let names = files.new_names(running, self.here);
        let subject = |(name, is_fire): &(String, bool)| {
            if *is_fire { Subject::Fire(name.clone()) } else { Subject::Name(name.clone()) }
        };
        let newcomers = names.iter().map(subject).collect();
        let held = self.meet(&Strangers { newcomers, ..Strangers::default() }).await?;
        self.register
            .enter(Vec::from_iter(names.iter().map(|(name, _)| &**name)))
            .await
            .map_err(no_name_now)?;
        Ok(held)
    }

    /// For each, true only if it is a name that none of some zones can have.
    pub(super) async fn are_unknown_to(
        &self,
        zones: Vec<u32>,
        subjects: Vec<&Subject>,
    ) -> Vec<bool> {
        let vouched = zones.into_iter().map(|zone| self.register.has_vouched(zone));
        let is_whole = !join_all(vouched).await.contains(&false);
        let names = subjects.iter().filter_map(|one| one.name()).filter(|_| is_whole).collect();
        let mut lacks = self.register.lacks(names).await.into_iter();
        subjects.iter().map(|one| one.name().and_then(|_| lacks.next()) == Some(true)).collect()
    }
}
