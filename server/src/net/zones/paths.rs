//! Finds paths again, round what the zones that they cross have put in their way.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures_util::future::try_join_all;
use throng_protocol::{Answer, Cell, Position, Query};
use throng_sim::Sim;
use throng_sim::internal::{Chart, Plot};

use super::call::{Call, Router};
use crate::CommandError;

/// Each finds a path into ground that was not asked about before.
const MAX_ROUNDS: usize = 256;

impl Router {
    /// `answers` are this zone's own to `queries`.
    pub(super) async fn mend_paths(
        &self,
        queries: &[Query],
        answers: &mut [Answer],
    ) -> Result<(), CommandError> {
        let mut by_body = BTreeMap::<_, Vec<_>>::new();
        for (query, answer) in queries.iter().zip(answers) {
            if let Query::Path(path) = query {
                by_body.entry(&path.archetype).or_default().push(([path.from, path.to], answer));
            }
        }
        for (archetype, paths) in by_body {
            let (ends, places): (Vec<_>, Vec<&mut Answer>) = paths.into_iter().unzip();
            let first = places.iter().map(|answer| (**answer).clone()).collect();
            let last = self.settle_paths(archetype, ends.into(), first).await?;
            places.into_iter().zip(last).for_each(|(place, answer)| *place = answer);
        }
        Ok(())
    }

    async fn settle_paths(
        &self,
        archetype: &Option<String>,
        ends: Arc<[[Position; 2]]>,
        mut answers: Vec<Answer>,
    ) -> Result<Vec<Answer>, CommandError> {
        let (tick, mut asked, mut known) = (&self.context.tick, BTreeSet::new(), None::<Chart>);
        for _ in 0..MAX_ROUNDS {
            let survey = move |sim: &Sim| (sim.plots_on(&answers), answers);
            let crossed;
            (crossed, answers) = tick.reserve().await?.query(survey).await?;
            let told =
                self.obstacles(crossed.into_iter().filter(|&plot| asked.insert(plot))).await?;
            if told.is_empty() {
                return Ok(answers);
            }
            let (archetype, ends) = (archetype.clone(), ends.clone());
            let mut chart = match known {
                Some(chart) => chart,
                None => tick.reserve().await?.query(move |sim| sim.chart(&archetype)).await?,
            };
            let search = tokio::task::spawn_blocking(move || {
                chart.learn(&told).map_err(|cause| CommandError::Zones(cause.to_string()))?;
                Ok((ends.iter().map(|&ends| chart.path(ends)).collect(), Some(chart)))
            });
            (answers, known) = search.await.unwrap_or(Err(CommandError::Stopped))?;
        }
        Err(CommandError::Refused(format!(
            "a path still met new obstacles in other zones after {MAX_ROUNDS} tries; ask for a shorter one"
        )))
    }

    async fn obstacles(
        &self,
        plots: impl Iterator<Item = Plot>,
    ) -> Result<Vec<Vec<u8>>, CommandError> {
        let mut by_zone = BTreeMap::<u32, Vec<Cell>>::new();
        plots.for_each(|(zone, plot)| by_zone.entry(zone).or_default().push(plot));
        let ask = |(zone, plots)| self.call_other::<Vec<Vec<u8>>>(zone, Call::Obstacles(plots));
        Ok(try_join_all(by_zone.into_iter().map(ask).collect::<Vec<_>>()).await?.concat())
    }
}
