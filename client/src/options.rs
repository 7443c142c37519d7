//! How a client connects.

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use throng_protocol::Role;
use throng_protocol::wire::Hello;

/// What a client is, and how it trusts its server.
#[derive(Clone)]
pub struct Options {
    pub(crate) hello: Hello,
    pub(crate) cert_sha256: Option<String>,
    pub(crate) roots_pem: Option<Vec<u8>>,
    pub(crate) connect_timeout: Duration,
    pub(crate) reconnect_for: Duration,
    pub(crate) relay: Option<SocketAddr>,
}

impl Options {
    /// The defaults for a role.
    pub fn new(role: Role) -> Options {
        Options {
            hello: Hello::new(role),
            cert_sha256: None,
            roots_pem: None,
            connect_timeout: Duration::from_secs(10),
            reconnect_for: Duration::from_secs(30),
            relay: None,
        }
    }

    /// A player's name, or the target that a follower follows. A token's name needs no repeating.
    pub fn name(mut self, name: impl Into<String>) -> Options {
        self.hello.name = Some(name.into());
        self
    }

    /// The class of a new player; the world's first by default.
    pub fn class(mut self, class: impl Into<String>) -> Options {
        self.hello.class = Some(class.into());
        self
    }

    /// The token, for a server that has a key.
    pub fn token(mut self, token: impl Into<String>) -> Options {
        self.hello.token = Some(token.into().trim().to_owned());
        self
    }

    /// Accepts only the certificate with this SHA-256, in hexadecimal.
    pub fn cert_sha256(self, hash: impl Into<String>) -> Options {
        Options { cert_sha256: Some(hash.into()), ..self }
    }

    /// Trusts the authorities in this PEM text, in place of the system's.
    pub fn roots(self, pem: impl Into<Vec<u8>>) -> Options {
        Options { roots_pem: Some(pem.into()), ..self }
    }

    /// How long one attempt to connect may take; 10 s by default.
    pub fn connect_timeout(self, connect_timeout: Duration) -> Options {
        Options { connect_timeout, ..self }
    }

    /// How long to keep trying after a connection is lost; 30 s by default, and zero for never.
    pub fn reconnect_for(self, reconnect_for: Duration) -> Options {
        Options { reconnect_for, ..self }
    }

    /// Asks for the checksums that a load test compares.
    #[doc(hidden)]
    pub fn audit(mut self) -> Options {
        self.hello.audit = true;
        self
    }

    /// Sends QUIC to a relay, in place of the server's own address.
    #[doc(hidden)]
    pub fn via(self, relay: SocketAddr) -> Options {
        Options { relay: Some(relay), ..self }
    }
}

/// Leaves the token out.
impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("role", &self.hello.role)
            .field("name", &self.hello.name)
            .finish_non_exhaustive()
    }
}
