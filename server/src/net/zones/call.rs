//! What one zone's leader asks of another's, as a NATS request.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use async_nats::{Request, RequestErrorKind};
use bytes::Bytes;
use futures_util::StreamExt;
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use throng_protocol::{Area, Cell, Command, Cursor, EntityId, Query, Subscription, Who, ZoneGrid};
use throng_sim::Sim;

use crate::CommandError;
use crate::cluster::{NameLocks, NameRegister, Plans};
use crate::net::context::{Membership, ServerContext};
use crate::store::{Batch, SeatClaim};
use crate::tick::RequestPermit;

/// For a zone to find something, and for it to do anything else.
const SEARCH: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(5);
const MAX_UNPACKED_BYTES: usize = 64 << 20;
/// Calls that are being answered. Any more wait in NATS, until their callers give up.
const MAX_CALLS: usize = 1024;
/// Keeps a reply under the default limit on queued bytes.
const MAX_LISTED: usize = 16_384;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Subject {
    Id(EntityId),
    Name(String),
    Fire(String),
}

impl Subject {
    /// `None` for a shape or a tag.
    pub fn of(who: &Who) -> Option<Subject> {
        match who {
            Who::Id(id) => Some(Subject::Id(*id)),
            Who::Name(name) => Some(Subject::Name(name.clone())),
            Who::Many(_) => None,
        }
    }

    pub fn name(&self) -> Option<&str> {
        match self {
            Subject::Id(_) => None,
            Subject::Name(name) | Subject::Fire(name) => Some(name),
        }
    }
}

/// What some commands name, and another zone may own.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Strangers {
    /// Of those who are behind them, from before any part of the batch was applied.
    pub portraits: Vec<Vec<u8>>,
    /// Those who are behind them, and whom another part creates.
    pub sources: BTreeSet<Subject>,
    /// The names that they would give.
    pub newcomers: BTreeSet<Subject>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Call {
    Locate(Vec<Subject>),
    /// By the digest of a secret, or the name in a token.
    Seat(Option<[u8; 32]>, Option<String>),
    Check(Vec<Command>),
    /// With its idempotency key.
    Apply(Vec<Command>, Strangers, Option<String>),
    /// For a zone.
    Portraits(BTreeSet<Subject>, u32),
    Queries(Vec<Query>),
    /// In some plots.
    Obstacles(Vec<Cell>),
    Events(Option<Cursor>, Subscription),
    Enemy(Who),
    EnemiesIn(Area),
}

#[derive(Clone)]
pub(super) struct Router {
    pub context: Arc<ServerContext>,
    pub cluster: Arc<Membership>,
    pub here: u32,
    pub grid: ZoneGrid,
    pub plans: Plans,
    pub names: NameLocks,
    pub register: NameRegister,
}

pub(super) fn pack(value: &impl Serialize) -> Bytes {
    compress_to_vec(&serde_json::to_vec(value).expect("it is plain data"), 1).into()
}

pub(super) fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, CommandError> {
    let json = decompress_to_vec_with_limit(bytes, MAX_UNPACKED_BYTES).unwrap_or_default();
    serde_json::from_slice(&json).map_err(garbled)
}

fn garbled(cause: serde_json::Error) -> CommandError {
    CommandError::Zones(format!("another zone's message cannot be read: {cause}"))
}

pub(crate) fn describe_enemy(
    context: &Arc<ServerContext>,
    permit: RequestPermit,
    who: Who,
) -> impl Future<Output = Result<Option<Value>, CommandError>> + use<> {
    let (found, telemetry) = (
        permit.query(move |sim| sim.inspect(&who).zip(sim.machine_outline(&who))),
        context.telemetry.clone(),
    );
    async move {
        Ok(found.await?.map(|(inspection, machine)| {
            let transitions = telemetry.histories.lock().unwrap().of(inspection.outside.who);
            as_written(&Enemy { inspection, machine, transitions })
        }))
    }
}

#[derive(Serialize)]
struct Enemy {
    #[serde(flatten)]
    inspection: throng_sim::Inspection,
    machine: throng_sim::internal::MachineOutline,
    /// Newest first.
    transitions: Vec<crate::telemetry::Transition>,
}

/// By way of text, so that a float keeps its few digits.
fn as_written(value: &impl Serialize) -> Value {
    serde_json::to_string(value).ok().and_then(|json| json.parse().ok()).unwrap_or_default()
}

pub(super) fn list_enemies(
    permit: RequestPermit,
    area: Area,
) -> impl Future<Output = Result<Vec<Value>, CommandError>> + use<> {
    let enemies = permit.query(move |sim| sim.enemies_in(area));
    async { Ok(within_limit(enemies.await?)?.iter().map(as_written).collect()) }
}

pub(super) fn within_limit<T>(enemies: Vec<T>) -> Result<Vec<T>, CommandError> {
    let too_many = || {
        CommandError::Refused(format!(
            "over {MAX_LISTED} enemies are there; ask for a smaller area"
        ))
    };
    Some(enemies).filter(|enemies| enemies.len() <= MAX_LISTED).ok_or_else(too_many)
}

impl Router {
    pub fn of(context: &Arc<ServerContext>) -> Option<Router> {
        let cluster = context.cluster.clone()?;
        let (grid, (plans, names, register)) = cluster.zones.clone()?;
        Some(Router {
            context: context.clone(),
            here: cluster.nats.zone,
            cluster,
            grid,
            plans,
            names,
            register,
        })
    }

    /// Those that may own something in an area.
    pub fn zones_near(&self, area: Area) -> impl Iterator<Item = u32> + use<> {
        // A little more, for a body's radius and its last step.
        self.grid.zones_in(area.grown(2.0 * ZoneGrid::MARGIN))
    }

    pub async fn call<T: DeserializeOwned>(
        &self,
        zone: u32,
        call: Call,
    ) -> Result<T, CommandError> {
        match zone == self.here {
            true => serde_json::from_value(self.answer(call).await?).map_err(garbled),
            false => self.call_other(zone, call).await,
        }
    }

    pub async fn call_other<T: DeserializeOwned>(
        &self,
        zone: u32,
        call: Call,
    ) -> Result<T, CommandError> {
        let patience =
            if matches!(call, Call::Locate(_) | Call::Seat(..)) { SEARCH } else { PATIENCE };
        let (nats, request) =
            (&self.cluster.nats, Request::new().payload(pack(&call)).timeout(Some(patience)));
        let reply = tokio::time::timeout(
            patience,
            nats.client.send_request(nats.subject(zone, "call"), request),
        )
        .await;
        match reply
            .map_err(|_| RequestErrorKind::TimedOut)
            .and_then(|reply| reply.map_err(|cause| cause.kind()))
        {
            Ok(reply) => unpack(&reply.payload)?,
            Err(RequestErrorKind::MaxPayloadExceeded) => Err(CommandError::Refused(format!(
                "the part for zone {zone} is too large for NATS; split the batch"
            ))),
            Err(RequestErrorKind::NoResponders) => {
                Err(CommandError::Zones(format!("zone {zone} is down")))
            }
            Err(_) => Err(CommandError::Zones(format!("zone {zone} did not answer in time"))),
        }
    }

    pub async fn answer_calls(self) {
        let (router, nats) = (&self, &self.cluster.nats);
        let Ok(calls) = nats.client.subscribe(nats.subject(self.here, "call")).await else {
            return;
        };
        let reply = async |message: async_nats::Message| {
            let outcome = async { router.answer(unpack(&message.payload)?).await }.await;
            let Some(caller) = message.reply else { return };
            if nats.client.publish(caller.clone(), pack(&outcome)).await.is_err() {
                let cause =
                    CommandError::Refused("the answer is too large for NATS; ask for less".into());
                let _ = nats.client.publish(caller, pack(&Err::<(), _>(cause))).await;
            }
        };
        calls.for_each_concurrent(MAX_CALLS, reply).await;
    }

    async fn answer(&self, call: Call) -> Result<Value, CommandError> {
        let context = &self.context;
        let permit = context.tick.reserve().await?;
        Ok(match call {
            Call::Locate(subjects) => {
                drop(permit);
                json!(self.look(subjects).await?)
            }
            Call::Portraits(subjects, to) => {
                drop(permit);
                json!(self.portray(subjects, to).await?)
            }
            Call::Seat(digest, subject) => {
                let is_it = move |seat: &[u8]| {
                    SeatClaim::from_bytes(seat)
                        .is_some_and(|claim| claim.is_for(digest, subject.as_deref()))
                };
                json!(
                    permit
                        .query(move |sim| sim
                            .seats()
                            .find(|(_, seat, _)| is_it(seat))
                            .map(|(.., zone)| zone))
                        .await?
                )
            }
            Call::Check(commands) => {
                let count = commands.len();
                let checked = permit.query(move |sim| sim.check(&commands)).await?;
                json!(checked.map_err(|refusal| CommandError::at(refusal.index, count, refusal))?)
            }
            Call::Apply(commands, strangers, key) => {
                drop(permit);
                json!(self.apply_here(Batch::keyed(commands, key)?, &strangers).await?)
            }
            Call::Queries(queries) => {
                let frames = context.feed.borrow().frames.clone();
                let mut answers = permit.inquire(queries.clone(), frames).await?;
                self.mend_paths(&queries, &mut answers).await?;
                json!(answers)
            }
            Call::Obstacles(plots) => {
                let all = move |sim: &Sim| {
                    Vec::from_iter(plots.iter().filter_map(|&plot| sim.obstacles(plot)))
                };
                json!(permit.query(all).await?)
            }
            Call::Events(after, chosen) => {
                drop(permit);
                json!(context.history.page(after, chosen, context.tick.tick()).await?)
            }
            Call::Enemy(who) => json!(describe_enemy(context, permit, who).await?),
            Call::EnemiesIn(area) => json!(list_enemies(permit, area).await?),
        })
    }
}
