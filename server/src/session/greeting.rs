//! Answers a client's first message: agrees a version, checks its token, and seats its player.

use std::sync::atomic::Ordering::Relaxed;

use throng_protocol::command::Join;
use throng_protocol::wire::{CloseCode, Hello, MapSize, VERSIONS, Welcome, read_json};
use throng_protocol::{EntityId, Position, Role, Tick, Who};
use throng_sim::World;

use super::Ending;
use crate::hub::Hub;
use crate::seats::{Seat, digest_of};
use crate::store::{Batch, Purpose, SeatClaim};
use crate::token::random_secret;

const MAX_NAME_BYTES: usize = 256;

/// A client that has been let in.
pub(super) struct Guest {
    pub role: Role,
    pub audit: bool,
    /// The target that a follower follows.
    pub follows: Option<String>,
    pub seat: Option<Seat>,
    pub welcome: Welcome,
}

/// The only part of a greeting that is the same in every version.
#[derive(serde::Deserialize)]
struct Offer {
    versions: Vec<u32>,
}

pub(super) async fn greet(hub: &Hub, body: &[u8]) -> Result<Guest, Ending> {
    let offer: Offer = read_json(body)?;
    let Some(&version) = VERSIONS.iter().filter(|ours| offer.versions.contains(ours)).max() else {
        return Err(Ending::Close(
            CloseCode::Version,
            format!("this server speaks the protocol versions {VERSIONS:?}"),
        ));
    };
    let hello: Hello = read_json(body)?;
    let claims = hub.access.check(hello.token.as_deref(), Some(hello.role)).map_err(refused)?;

    if hello.at.is_some() && hello.role != Role::Player {
        return Err(refused("only a player starts `at` a place"));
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
            (Some(seat(hub, hello.resume.as_deref(), (name, hello.at), subject).await?), None)
        }
        Role::Follower => {
            (None, Some(name.ok_or_else(|| refused("a follower must name its target"))?))
        }
        _ => (None, None),
    };

    let (seat, resume) = seat.unzip();
    let welcome = Welcome {
        version,
        epoch: hub.history.epoch(),
        epoch_id: hub.history.epoch_id(),
        player: seat.as_ref().map(|seat| seat.player),
        last_input: seat.as_ref().map_or(0, |seat| seat.last_input.load(Relaxed)),
        resume,
        ..welcome(&hub.world, hub.tick.tick())
    };
    Ok(Guest { role: hello.role, audit: hello.audit, follows, seat, welcome })
}

/// What any client is told of a world.
pub fn welcome(world: &World, tick: Tick) -> Welcome {
    let terrain = world.terrain();
    Welcome {
        version: VERSIONS[0],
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
        },
        gait: world.gait(),
        view_radius: world.net().view_radius,
        player: None,
        last_input: 0,
        resume: None,
    }
}

/// A seat, and the secret with which to take it again.
async fn seat(
    hub: &Hub,
    secret: Option<&str>,
    (name, at): (Option<String>, Option<Position>),
    subject: Option<String>,
) -> Result<(Seat, String), Ending> {
    if let Some(seat) = hub.seats.take(secret, subject.as_deref()) {
        if exists(hub, seat.player).await? {
            // One whom a token names needs no secret, and may not know it.
            return Ok((seat, secret.map_or_else(random_secret, Into::into)));
        }
        hub.seats.release(seat);
    }
    if hub.seats.len() >= hub.limits.connections as usize {
        return Err(Ending::Close(CloseCode::Busy, "the server is full".into()));
    }
    let (mut join, secret) = (Join::new(), random_secret());
    (join.name, join.at) = (name, at);
    let claim = SeatClaim { digest: digest_of(&secret), subject };
    let batch = Batch { commands: vec![join.into()], purpose: Purpose::Seat(claim.clone()) };
    let applied = hub.tick.turn().await?.apply_at_once(batch).await?;
    let player =
        applied.ids.iter().flatten().next().ok_or_else(|| refused("no player was made"))?;
    Ok((hub.seats.add(*player, 0, claim), secret))
}

/// The host may have removed a player while its client was away.
async fn exists(hub: &Hub, player: EntityId) -> Result<bool, Ending> {
    Ok(hub.tick.turn().await?.query(move |sim| sim.id_of(&Who::Id(player)).is_some()).await?)
}

fn refused(cause: impl ToString) -> Ending {
    Ending::Close(CloseCode::Refused, cause.to_string())
}
