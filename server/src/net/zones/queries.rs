//! Asks each query of the zones that it reaches, and merges what they find.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use throng_protocol::query::{
    Found, GroundHeight, LineOfSight, NearestWalkable, Path, RandomPoint, Ray,
};
use throng_protocol::{Answer, Area, Query};

use super::call::{Call, Router, Subject};
use super::plan::reach;
use crate::CommandError;

/// As one zone's answer does.
const MAX_LISTED: usize = 4096;

fn named(query: &Query) -> Option<Subject> {
    match query {
        Query::OneEntity(one) => Subject::of(&one.who),
        Query::Ray(ray) => Subject::of(ray.ignore.as_ref()?),
        _ => None,
    }
}

impl Router {
    pub(super) async fn inquire(
        &self,
        mut queries: Vec<Query>,
    ) -> Result<Vec<Answer>, CommandError> {
        let sought = queries.iter().filter_map(named).collect();
        let (mut located, mut parts) =
            (self.locate(sought).await?.into_iter(), BTreeMap::<u32, Vec<usize>>::new());
        for (index, query) in queries.iter_mut().enumerate() {
            let found = named(query).and_then(|_| located.next()).transpose()?.flatten();
            if let (Query::Ray(ray), Some((_, Some(id)))) = (&mut *query, found) {
                ray.ignore = Some(id.into());
            }
            let mut zones = match &*query {
                Query::Path(Path { from: at, .. })
                | Query::NearestWalkable(NearestWalkable { at, .. })
                | Query::RandomPoint(RandomPoint { at, .. })
                | Query::GroundHeight(GroundHeight { at, .. }) => vec![self.grid.zone_at(at.xy)],
                Query::Ray(Ray { from, to, .. })
                | Query::LineOfSight(LineOfSight { from, to, .. }) => {
                    self.grid.zones_in(Area::new(from.xy, to.xy)).collect()
                }
                Query::Within(within) => self.zones_near(reach(&within.who)).collect(),
                Query::OneEntity(_) => found.map(|(zone, _)| zone).into_iter().collect(),
                _ => (0..self.grid.count()).collect(),
            };
            zones.extend(zones.is_empty().then_some(self.here));
            zones.into_iter().for_each(|zone| parts.entry(zone).or_default().push(index));
        }

        let ask = |(&zone, places): (&u32, &Vec<usize>)| {
            self.call::<Vec<Answer>>(
                zone,
                Call::Queries(places.iter().map(|&place| queries[place].clone()).collect()),
            )
        };
        let mut answers = vec![Vec::new(); queries.len()];
        for ((zone, places), told) in
            parts.iter().zip(join_all(parts.iter().map(ask).collect::<Vec<_>>()).await)
        {
            let told = told.map_err(|cause| in_place(cause, places, queries.len()))?;
            places
                .iter()
                .zip(told)
                .for_each(|(&place, answer)| answers[place].push((*zone, answer)));
        }
        let short = || CommandError::Zones("a zone left a query unanswered".into());
        queries
            .iter()
            .zip(answers)
            .map(|(query, answers)| self.merge(query, answers).ok_or_else(short))
            .collect()
    }

    fn merge(&self, query: &Query, mut answers: Vec<(u32, Answer)>) -> Option<Answer> {
        if answers.len() == 1 {
            return answers.pop().map(|(_, answer)| answer);
        }
        let rank = |(_, answer): &(u32, Answer)| match (query, answer) {
            (Query::Ray(ray), Answer::Ray { hit: Some(hit) }) => ray.from.xy.distance(hit.at.xy),
            (_, Answer::Sight { clear: false }) => 0.0,
            _ => f32::INFINITY,
        };
        if matches!(query, Query::Ray(_) | Query::LineOfSight(_)) {
            return answers
                .into_iter()
                .min_by(|a, b| rank(a).total_cmp(&rank(b)))
                .map(|(_, answer)| answer);
        }

        // One near a border is found twice. The zone that it stands in knows more of it.
        let (mut found, mut is_cut) = (BTreeMap::new(), false);
        for (zone, answer) in answers {
            let Answer::Entities { entities, more } = answer else { return None };
            is_cut |= more;
            for one in entities {
                if self.grid.zone_at(one.at.xy) == zone || !found.contains_key(&one.who) {
                    found.insert(one.who, one);
                }
            }
        }
        let mut entities = Vec::from_iter(found.into_values());
        if let Query::Within(within) = query {
            let middle = within
                .who
                .shapes()
                .next()
                .map(|(_, at, _)| at.xy)
                .or(within.who.r#box.map(|area| area.centre()));
            let rank =
                |one: &Found| middle.map_or(0.0, |middle| middle.distance_squared(one.at.xy));
            entities.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
            entities.truncate(within.who.most.map_or(usize::MAX, |most| most as usize));
        }
        let more = is_cut || entities.len() > MAX_LISTED;
        entities.truncate(MAX_LISTED);
        Some(Answer::Entities { entities, more })
    }
}

/// A zone's refusal, with the place that the query has in the whole batch.
fn in_place(cause: CommandError, places: &[usize], count: usize) -> CommandError {
    let CommandError::Refused(text) = &cause else { return cause };
    let numbered = text.strip_prefix("query ").and_then(|rest| {
        let (number, rest) = rest.split_once(" of ")?;
        Some((
            *places.get(number.parse::<usize>().ok()?.checked_sub(1)?)?,
            rest.split_once(": ")?.1,
        ))
    });
    match (numbered, places) {
        (Some((place, rest)), _) => CommandError::of_query(place, count, rest),
        (None, &[place]) => CommandError::of_query(place, count, text),
        _ => cause,
    }
}
