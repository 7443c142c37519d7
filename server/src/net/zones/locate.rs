//! Finds which zone has something, and makes it known in this one.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::StreamExt;
use futures_util::future::{OptionFuture, try_join_all};
use futures_util::stream::FuturesUnordered;
use throng_protocol::{EntityId, Who};
use throng_sim::Sim;
use throng_sim::internal::Whereabouts;

use super::call::{Call, Router, Strangers, Subject};
use super::names::no_name_now;
use crate::CommandError;
use crate::cluster::HeldNames;
use crate::store::{Batch, Purpose};

/// The zone to which commands about something should go, and its id. An error if it may be in a zone
/// that is down.
pub(super) type Located = Result<Option<(u32, Option<EntityId>)>, CommandError>;

struct Search {
    /// The zone that knows most of it.
    best: Option<(u32, Whereabouts)>,
    /// Why a zone that may know more said nothing.
    doubt: Option<CommandError>,
}

fn whereabouts(sim: &Sim, subject: &Subject) -> Option<Whereabouts> {
    match subject {
        Subject::Id(id) => sim.locate(&Who::Id(*id)),
        Subject::Name(name) => sim.locate(&Who::Name(name.clone())),
        Subject::Fire(name) => sim.locate_fire(name),
    }
}

fn portrait(sim: &Sim, subject: &Subject, to: u32) -> Option<Vec<u8>> {
    match subject {
        Subject::Fire(name) => sim.portrait_of_fire(name, to),
        _ => sim.portrait(whereabouts(sim, subject)?.id?, to),
    }
}

impl Router {
    /// Asks this zone first, and the others only for what it does not own. A zone that has handed
    /// something over will do if its new owner does not have it yet, since it passes commands on.
    pub async fn locate(&self, subjects: Vec<Subject>) -> Result<Vec<Located>, CommandError> {
        let verdict = |Search { best, doubt }| match (best, doubt) {
            (None | Some((_, Whereabouts { id: None, is_here: false })), Some(cause)) => Err(cause),
            _ => Ok(best.map(|(zone, found)| (zone, found.id))),
        };
        Ok(self.search(subjects).await?.into_iter().map(verdict).collect())
    }

    async fn search(&self, subjects: Vec<Subject>) -> Result<Vec<Search>, CommandError> {
        if subjects.is_empty() {
            return Ok(Vec::new());
        }
        type Found = Vec<Option<Whereabouts>>;
        let own = self.look(subjects.clone()).await?;
        let mut best = Vec::from_iter(own.into_iter().map(|found| Some((self.here, found?))));
        let is_settled =
            |best: &Option<(u32, Whereabouts)>| best.is_some_and(|(_, found)| found.is_here);
        let missing =
            BTreeSet::from_iter((0..subjects.len()).filter(|&index| !is_settled(&best[index])));
        let sought = Vec::from_iter(missing.iter().map(|&index| subjects[index].clone()));
        let others = (0..self.grid.count()).filter(|&zone| zone != self.here && !sought.is_empty());
        let ask = |zone| {
            let call = self.call_other::<Found>(zone, Call::Locate(sought.clone()));
            async move { (zone, call.await) }
        };
        let (mut answers, mut silent) =
            (FuturesUnordered::from_iter(others.map(ask)), BTreeMap::new());
        while !best.iter().all(is_settled)
            && let Some((zone, answer)) = answers.next().await
        {
            let found = answer.map_err(|cause| silent.insert(zone, cause)).unwrap_or_default();
            for (&index, found) in
                missing.iter().zip(found).filter_map(|(index, found)| Some((index, found?)))
            {
                let rank = |found: Whereabouts| (found.is_here, found.id.is_some());
                if best[index].is_none_or(|(_, known)| rank(found) > rank(known)) {
                    best[index] = Some((zone, found));
                }
            }
        }

        let mut all = Vec::from_iter(best.into_iter().map(|best| Search { best, doubt: None }));
        let open =
            Vec::from_iter(missing.into_iter().filter(|&index| !is_settled(&all[index].best)));
        if let Some(cause) = silent.values().next().filter(|_| !open.is_empty()) {
            let (zones, sought) = (
                silent.keys().copied().collect(),
                open.iter().map(|&index| &subjects[index]).collect(),
            );
            for (index, is_unknown) in open.iter().zip(self.are_unknown_to(zones, sought).await) {
                all[*index].doubt = (!is_unknown).then(|| cause.clone());
            }
        }
        Ok(all)
    }

    pub async fn look(
        &self,
        subjects: Vec<Subject>,
    ) -> Result<Vec<Option<Whereabouts>>, CommandError> {
        let look = move |sim: &Sim| subjects.iter().map(|one| whereabouts(sim, one)).collect();
        self.context.tick.reserve().await?.query(look).await
    }

    /// Gives this zone a ghost of each that is in another, so that commands here find it. No other zone
    /// gives any of the new names until the result is dropped.
    pub async fn meet(
        &self,
        Strangers { portraits, sources, newcomers }: &Strangers,
    ) -> Result<Option<HeldNames>, CommandError> {
        let names = Vec::from_iter(newcomers.iter().filter_map(Subject::name));
        let held = OptionFuture::from((!names.is_empty()).then(|| self.names.hold(&names))).await;
        let held = held.transpose().map_err(no_name_now)?;

        let all = Vec::from_iter(sources.iter().chain(newcomers).cloned());
        let mut by_zone = BTreeMap::<u32, BTreeSet<Subject>>::new();
        for (Search { best, doubt }, subject) in
            self.search(all.clone()).await?.into_iter().zip(all)
        {
            doubt.map_or(Ok(()), Err)?;
            if let Some((zone, _)) = best {
                by_zone.entry(zone).or_default().insert(subject);
            }
        }
        by_zone.remove(&self.here);
        for portrait in portraits.iter().cloned().chain(self.portraits(by_zone, self.here).await?) {
            let batch = Batch { commands: Vec::new(), purpose: Purpose::Border(portrait.into()) };
            // It is queued, and so comes before the commands.
            drop(self.context.tick.reserve().await?.apply_at_once(batch));
        }
        Ok(held)
    }

    /// Of what each of some zones has, for the zone `to`.
    pub async fn portraits(
        &self,
        by_zone: BTreeMap<u32, BTreeSet<Subject>>,
        to: u32,
    ) -> Result<Vec<Vec<u8>>, CommandError> {
        let ask = async |(zone, subjects)| match zone == self.here {
            true => self.portray(subjects, to).await,
            false => self.call_other(zone, Call::Portraits(subjects, to)).await,
        };
        Ok(try_join_all(by_zone.into_iter().map(ask).collect::<Vec<_>>()).await?.concat())
    }

    pub async fn portray(
        &self,
        subjects: BTreeSet<Subject>,
        to: u32,
    ) -> Result<Vec<Vec<u8>>, CommandError> {
        let all =
            move |sim: &Sim| subjects.iter().filter_map(|one| portrait(sim, one, to)).collect();
        self.context.tick.reserve().await?.query(all).await
    }
}
