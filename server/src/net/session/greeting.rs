//! Answers a client's first message: checks its version and its token, and seats its player.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use throng_protocol::command::Join;
use throng_protocol::replication::StrikeReach;
use throng_protocol::wire::{CloseCode, Hello, MapSize, VERSION, Welcome, read_json};
use throng_protocol::{EntityId, Role, Tick, Who};
use throng_sim::World;

use super::close_reason::CloseReason;
use crate::auth::token::{Claims, random_secret};
use crate::net::context::ServerContext;
use crate::net::seats::{LOCAL, Seat, digest_of};
use crate::net::zones;
use crate::store::{Batch, Purpose, SeatClaim};

const MAX_NAME_BYTES: usize = 256;

/// A client that has been let in.
pub(super) struct AdmittedClient {
    pub role: Role,
    pub audit: bool,
    /// The target that a follower follows.
    pub follows: Option<String>,
    pub seat: Option<Seat>,
    pub welcome: Welcome,
    pub reach: StrikeReach,
    /// How often the world had leapt before that was written.
    pub leaps: u64,
}

/// The only part of a greeting that is the same in every version.
#[derive(serde::Deserialize)]
struct VersionOffer {
    versions: Vec<u32>,
}

pub(super) async fn greet(
    context: &Arc<ServerContext>,
    body: &[u8],
) -> Result<AdmittedClient, CloseReason> {
    let offer: VersionOffer = read_json(body)?;
    if !offer.versions.contains(&VERSION) {
        let is_newer = offer.versions.iter().any(|&offered| offered > VERSION);
        let older = if is_newer { "server" } else { "client" };
        let cause = format!(
            "this server speaks only version {VERSION} of the protocol; update the {older}"
        );
        return Err(CloseReason::Close(CloseCode::Version, cause));
    }
    let hello: Hello = read_json(body)?;
    let claims = context.access().check(hello.token.as_deref(), Some(hello.role));
    admit(context, hello, claims.map_err(refused)?, Arrival::Remote).await
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arrival {
    Remote,
    /// From the server's own process, with the player that it had in its last session.
    Local(Option<EntityId>),
}

/// Lets in a client whose right to its role has been checked.
pub(super) async fn admit(
    context: &Arc<ServerContext>,
    hello: Hello,
    claims: Option<Claims>,
    arrival: Arrival,
) -> Result<AdmittedClient, CloseReason> {
    if hello.at.is_some() && hello.role != Role::Player {
        return Err(refused("only a player starts `at` a place"));
    }
    if hello.class.is_some() && hello.role != Role::Player {
        return Err(refused("only a player has a `class`"));
    }
    if hello.at.is_some() && claims.as_ref().is_some_and(|claims| claims.role != Role::Host) {
        return Err(refused("only a host's token may choose where a player starts"));
    }

    // Where there are tokens, only a host chooses names: a player could take a target's, and a
    // follower could look anywhere.
    let (name, subject) = match claims.filter(|claims| claims.role != Role::Host) {
        Some(claims) if hello.name.is_some() && hello.name != claims.name => {
            return Err(refused("the name is not the token's `sub`"));
        }
        Some(claims) => (claims.name.clone(), claims.name),
        None => (hello.name, None),
    };
    if name.as_ref().is_some_and(|name| name.len() > MAX_NAME_BYTES) {
        return Err(refused(format_args!("a name has at most {MAX_NAME_BYTES} bytes")));
    }
    let (seat, follows) = match hello.role {
        Role::Player => {
            let mut join = Join::new();
            (join.name, join.at, join.class) = (name, hello.at, hello.class);
            (Some(seat(context, (hello.resume.as_deref(), arrival), join, subject).await?), None)
        }
        Role::Follower => {
            let name = name.ok_or_else(|| refused("a follower must name its target"))?;
            if let Some(zone) = zones::find_target(context, &name).await {
                return Err(CloseReason::moved(zone));
            }
            (None, Some(name))
        }
        _ => (None, None),
    };

    let (seat, resume) = seat.unzip();
    let (leaps, world) = (context.feed.borrow().leaps, context.tick.world());
    let mut welcome = Welcome {
        epoch: context.history.epoch(),
        epoch_id: context.history.epoch_id(),
        player: seat.as_ref().map(|seat| seat.player),
        last_input: seat.as_ref().map_or(0, |seat| seat.last_input.load(Relaxed)),
        resume,
        ..welcome(&world, context.tick.tick())
    };
    if let Some(player) = welcome.player.filter(|_| world.player().has_kits()) {
        let kit = context.tick.reserve().await?.query(move |sim| sim.kit_of(player)).await?;
        kit.into_iter().for_each(|kit| (welcome.gait, welcome.moves) = (kit.gait, kit.moves));
    }
    let reach = world.player().reach();
    Ok(AdmittedClient {
        role: hello.role,
        audit: hello.audit,
        follows,
        seat,
        welcome,
        reach,
        leaps,
    })
}

/// What any client is told of a world.
pub fn welcome(world: &World, tick: Tick) -> Welcome {
    let terrain = world.terrain();
    Welcome {
        version: VERSION,
        tick,
        epoch: 0,
        epoch_id: None,
        tick_rate: world.tick_rate(),
        map: MapSize {
            width: terrain.width(),
            height: terrain.height(),
            cell_size: terrain.cell_size(),
            origin: terrain.origin(),
            pixels: world.pixels(),
            vertical: terrain.vertical().copied(),
        },
        gait: world.gait(),
        moves: Default::default(),
        buttons: world.player().buttons(),
        hearing: world.net().hearing,
        view_radius: world.net().view_radius,
        player: None,
        last_input: 0,
        resume: None,
    }
}

/// A seat, and the secret with which to take it again.
async fn seat(
    context: &Arc<ServerContext>,
    (secret, arrival): (Option<&str>, Arrival),
    join: Join,
    subject: Option<String>,
) -> Result<(Seat, String), CloseReason> {
    let known = match arrival {
        Arrival::Remote => context.seats.take(secret.map(digest_of), subject.as_deref()),
        Arrival::Local(None) if join.name.is_some() => None,
        Arrival::Local(player) => context.seats.take_local(player),
    };
    let known = match (known, join.name.clone()) {
        // In a game's own process, a name is enough to take up a character that was saved.
        (None, Some(name)) if context.is_driven => {
            let player = context.tick.reserve().await?.query(|sim| sim.id_of(&Who::Name(name)));
            player.await?.and_then(|player| context.seats.take_vacant(player))
        }
        (known, _) => known,
    };
    if let Some(seat) = known {
        if exists(context, seat.player).await? {
            // One whom a token names needs no secret, and may not know it.
            return Ok((seat, secret.map_or_else(random_secret, Into::into)));
        }
        context.seats.release(seat);
    }
    match zones::find_seat(context, secret.map(digest_of), subject.clone()).await? {
        Some(zone) if context.cluster.as_ref().is_some_and(|cluster| cluster.nats.zone == zone) => {
            return Err(CloseReason::Close(
                CloseCode::Busy,
                "the player is on its way here".into(),
            ));
        }
        Some(zone) => return Err(CloseReason::moved(zone)),
        None => {}
    }
    if context.seats.len() >= context.limits.connections as usize {
        return Err(CloseReason::Close(CloseCode::Busy, "the server is full".into()));
    }
    let secret = random_secret();
    let digest = if arrival == Arrival::Remote { digest_of(&secret) } else { LOCAL };
    let claim = SeatClaim { digest, subject };
    let _held = zones::hold_name(context, join.name.as_deref()).await?;
    let batch = Batch { commands: vec![join.into()], purpose: Purpose::Seat(claim.clone()) };
    let applied = context.tick.reserve().await?.apply_at_once(batch).await?;
    let player =
        applied.ids.iter().flatten().next().ok_or_else(|| refused("no player was made"))?;
    Ok((context.seats.add(*player, 0, claim), secret))
}

/// The host may have removed a player while its client was away.
async fn exists(context: &Arc<ServerContext>, player: EntityId) -> Result<bool, CloseReason> {
    Ok(context
        .tick
        .reserve()
        .await?
        .query(move |sim| sim.id_of(&Who::Id(player)).is_some())
        .await?)
}

fn refused(cause: impl ToString) -> CloseReason {
    CloseReason::Close(CloseCode::Refused, cause.to_string())
}
