//! A headless, authoritative server for a game's enemies.
//!
//! The `throng` command is a thin shell round [`Server`], which a Rust program can start with a
//! world of its own:
//!
//! ```
//! use throng_server::{Options, Server};
//! use throng_sim::World;
//!
//! let world = World::from_toml(r#"map.rows = ["....", "...."]"#)?;
//! let server = Server::start(&world, Options::on_free_ports())?;
//! println!("connect to {}", server.url());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Data flows one way, through three kinds of thread, and none waits for the next: the tick, the
//! feed that prepares each frame once for all clients, and the network's workers.

mod access;
mod admission;
mod agones;
mod certificate;
pub mod cli;
mod feed;
mod health;
mod history;
mod http;
mod hub;
mod options;
mod premises;
mod quic;
mod rate;
mod reload;
mod seats;
mod server;
mod session;
mod store;
mod telemetry;
mod threads;
mod tick;
mod token;

pub use hub::Status;
pub use options::{Limits, Options, PemFiles, Storage};
pub use premises::StartError;
pub use server::Server;
pub use telemetry::{Otlp, OtlpError};
pub use tick::CommandError;
pub use token::{Claims, Key, KeyError, TokenError};

/// What Throng's own crates share. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::cli::serve::load_world;
    pub use crate::session::welcome;
    pub use crate::telemetry::logs::default_log;
    pub use crate::telemetry::{Telemetry, TickTrace};
    pub use crate::threads::network_runtime;

    /// Storage, for a simulation to drive.
    pub mod store {
        pub use crate::store::{Archive, Batch, Chronicle, Cue, Folder, Opened, Playback, Purpose};
        pub use crate::store::{SeatClaim, Source, Startup, Volume, open_folder};
    }
}
