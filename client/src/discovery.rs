//! Finds a server's QUIC address and certificate from its HTTP address.

use std::fmt::Display;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use bytes::Bytes;
use serde::Deserialize;
use throng_http::{HttpClient, Request, StatusCode, Uri, header};
use throng_protocol::{Peer, Tick, ZoneGrid};
use tokio::task::JoinSet;

use crate::error::printable;
use crate::{Error, Options, trust};

const MAX_INFO_BYTES: usize = 64 << 10;
const WHILE_LOADING: Duration = Duration::from_millis(100);
/// A process of a cluster that takes longer to answer is asked again.
const PEER_PATIENCE: Duration = Duration::from_secs(1);
/// If no process of a zone answers, so many of other zones are asked where they have gone.
const MAX_INFORMANTS: usize = 8;

/// What a server says of itself at `/api/info`.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct ServerInfo {
    /// The next tick to run.
    pub tick: Tick,
    /// Ticks in a second.
    pub tick_rate: u32,
    /// The enemies in the world, or in its zone.
    pub enemies: u64,
    /// The clients that are connected.
    pub clients: u64,
    /// The ticks that ended before the next was due.
    pub on_time_ticks: u64,
    /// The others.
    pub late_ticks: u64,
    /// Its `HOST:PORT` for QUIC.
    pub quic: String,
    /// The hash of its certificate.
    pub cert_sha256: String,
    /// How the world is cut up, if it runs just one zone of that.
    #[serde(default)]
    pub zones: Option<ZoneGrid>,
}

/// What any process says at `/api/info`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Answer {
    /// A standby has none.
    #[serde(skip)]
    server: Option<ServerInfo>,
    epoch: u32,
    zone: u32,
    peers: Vec<Peer>,
}

/// What a client knows of where to go.
#[derive(Clone, Default)]
pub(crate) struct Itinerary {
    /// Any will do if there is none.
    pub zone: Option<u32>,
    /// A leader of an earlier epoch has been replaced, whether or not it knows.
    pub least_epoch: u32,
    /// The zone in which it has a connection already, which a second would end.
    pub avoided: Option<u32>,
    pub peers: Vec<Peer>,
}

fn not_running() -> Error {
    Error::Closed { reason: "its world is not running yet".into(), temporary: true }
}

#[derive(Clone, Copy, PartialEq)]
enum Scheme {
    Http,
    Https,
    Quic,
}

pub(crate) struct Address {
    scheme: Scheme,
    host: String,
    port: u16,
    /// As it was written.
    authority: String,
    /// Where a proxy has mounted the server.
    prefix: String,
}

/// Where to send QUIC, and how to know the server there.
pub(crate) struct Destination {
    pub address: SocketAddr,
    pub host: String,
    pub pin: Option<String>,
}

impl Address {
    pub fn parse(text: &str) -> Result<Address, Error> {
        let invalid =
            || Error::Invalid(format!("{text:?} is not an address such as http://127.0.0.1:8080"));
        let uri: Uri = text.trim().parse().map_err(|_| invalid())?;
        let (scheme, default_port) = match uri.scheme_str() {
            Some("http") | None => (Scheme::Http, 80),
            Some("https") => (Scheme::Https, 443),
            Some("quic") => (Scheme::Quic, 4433),
            Some(_) => return Err(invalid()),
        };
        let authority = uri.authority().ok_or_else(invalid)?;
        let port = match authority.as_str().strip_prefix(authority.host()) {
            Some("") => default_port,
            Some(_) => authority.port_u16().ok_or_else(invalid)?,
            None => return Err(invalid()),
        };
        let (host, prefix) = (
            authority.host().trim_matches(['[', ']']).into(),
            uri.path().trim_end_matches('/').into(),
        );
        Ok(Address { scheme, host, port, authority: authority.to_string(), prefix })
    }

    pub fn is_quic(&self) -> bool {
        self.scheme == Scheme::Quic
    }

    pub fn unreachable(&self, cause: impl Display) -> Error {
        Error::Network(format!("cannot reach {}: {cause}", self.authority))
    }

    async fn resolve(&self) -> Result<SocketAddr, Error> {
        let found = tokio::net::lookup_host((&*self.host, self.port))
            .await
            .map_err(|cause| self.unreachable(cause))?;
        found
            .min_by_key(SocketAddr::is_ipv6)
            .ok_or_else(|| self.unreachable("the name has no address"))
    }

    /// That of a server that runs its world.
    pub async fn info(&self, options: &Options) -> Result<ServerInfo, Error> {
        self.ask(options).await?.server.ok_or_else(not_running)
    }

    async fn ask(&self, options: &Options) -> Result<Answer, Error> {
        let (scheme, http) = match self.scheme {
            Scheme::Https => {
                ("https", HttpClient::new(trust::tls(options, options.cert_sha256.as_deref())?))
            }
            _ => ("http", HttpClient::plain()),
        };
        let mut request =
            Request::get(format!("{scheme}://{}{}/api/info", self.authority, self.prefix));
        if let Some(token) = &options.hello.token {
            request = request.header(header::AUTHORIZATION, format!("Bearer {token}"));
        }
        let request = request.body(Bytes::new()).map_err(|cause| self.unreachable(cause))?;
        let answer = http.fetch(request, MAX_INFO_BYTES).await;
        let answer = answer.map_err(|cause| self.unreachable(cause))?;
        let status = answer.status();
        let json: serde_json::Value = serde_json::from_slice(answer.body()).unwrap_or_default();
        match (status, json["error"].as_str()) {
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, Some(cause)) => {
                Err(Error::Refused(printable(cause.as_bytes())))
            }
            (StatusCode::SERVICE_UNAVAILABLE, _) => Err(not_running()),
            _ => {
                let answer = Answer {
                    server: ServerInfo::deserialize(&json).ok(),
                    ..Answer::deserialize(&json).unwrap_or_default()
                };
                let strange = || {
                    self.unreachable(format_args!("its answer ({status}) is not a Throng server's"))
                };
                Some(answer)
                    .filter(|answer| answer.server.is_some() || !answer.peers.is_empty())
                    .ok_or_else(strange)
            }
        }
    }

    /// A server that listens on every address is reached at the one that served HTTP.
    fn quic(&self, info: &ServerInfo) -> Result<Address, Error> {
        let mut quic = Address::parse(&format!("quic://{}", info.quic))?;
        if quic.host.parse().is_ok_and(|ip: IpAddr| ip.is_unspecified()) {
            quic.host = self.host.clone();
        }
        Ok(quic)
    }
}

impl ServerInfo {
    /// Where a client of `url` sends QUIC.
    #[doc(hidden)]
    pub async fn quic_address(&self, url: &str) -> Result<SocketAddr, Error> {
        match Address::parse(url)? {
            address if address.is_quic() => address.resolve().await,
            address => address.quic(self)?.resolve().await,
        }
    }
}

/// Asks each of `urls`, which has commas between, and each process of a cluster that may lead the zone.
/// Gives the first that does.
pub(crate) async fn find_leader(
    urls: &str,
    options: &Options,
    itinerary: &mut Itinerary,
) -> Result<(Address, ServerInfo), Error> {
    let (mut asked, mut asking, mut fault) = (Vec::<String>::new(), JoinSet::new(), None::<Error>);
    let mut informants = 0;
    loop {
        let is_own = |peer: &&Peer| itinerary.zone.is_none_or(|zone| zone == peer.zone);
        let others = itinerary.peers.iter().filter(|peer| !is_own(peer)).take(informants);
        let peers = itinerary.peers.iter().filter(is_own).chain(others);
        let given = urls.split(',').map(str::trim).filter(|url| !url.starts_with("quic://"));
        for url in given.chain(peers.map(|peer| &*peer.url)) {
            if !asked.iter().any(|earlier| earlier == url) {
                let (address, options) = (Address::parse(url)?, options.clone());
                let patience = if itinerary.peers.is_empty() {
                    options.connect_timeout
                } else {
                    PEER_PATIENCE
                };
                asked.push(url.into());
                asking.spawn(async move {
                    let answer = tokio::time::timeout(patience, address.ask(&options)).await;
                    (
                        answer.unwrap_or_else(|_| {
                            Err(address.unreachable("it did not answer in time"))
                        }),
                        address,
                    )
                });
            }
        }
        match asking.join_next().await {
            Some(Ok((Ok(answer), address))) => {
                itinerary
                    .peers
                    .retain(|known| answer.peers.iter().all(|peer| peer.url != known.url));
                itinerary.peers.extend(answer.peers);
                let is_wanted = itinerary.zone.is_none_or(|zone| zone == answer.zone)
                    && answer.epoch >= itinerary.least_epoch;
                match answer.server.filter(|_| is_wanted) {
                    Some(info) => return Ok((address, info)),
                    None => fault = Some(not_running()),
                }
            }
            Some(Ok((Err(cause @ Error::Refused(_)), _))) => return Err(cause),
            Some(Ok((Err(cause), _))) => _ = fault.get_or_insert(cause),
            None if informants == 0 && !matches!(fault, Some(Error::Closed { .. })) => {
                informants = MAX_INFORMANTS
            }
            _ => return Err(fault.unwrap_or_else(not_running)),
        }
    }
}

/// It asks afresh each time, since the certificate may have been replaced.
pub(crate) async fn find(
    url: &str,
    options: &Options,
    itinerary: &mut Itinerary,
) -> Result<Destination, Error> {
    let mut pin = options.cert_sha256.clone();
    let address = if url.trim().starts_with("quic://") && itinerary.peers.is_empty() {
        Address::parse(url)?
    } else {
        // A server that is loading its world is waited for, within the time allowed for connecting.
        let (address, info) = loop {
            match find_leader(url, options, itinerary).await {
                Err(Error::Closed { .. }) => tokio::time::sleep(WHILE_LOADING).await,
                answer => break answer?,
            }
        };
        let quic = address.quic(&info)?;
        pin = pin.or(Some(info.cert_sha256));
        quic
    };
    Ok(Destination {
        address: options.relay.unwrap_or(address.resolve().await?),
        host: address.host,
        pin,
    })
}
