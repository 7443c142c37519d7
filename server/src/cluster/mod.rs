//! A world that NATS JetStream holds, as docs/scaling.md describes it.
//!
//! Each zone has one stream. Its entries are the writes of a data folder, and the claims and renewals
//! of a lease. Each is published only if the stream still ends where its writer thinks, so to claim the
//! lease is also to fence whoever held it. Every process plays the stream into a folder of its own,
//! from which the rest of the server reads as it would from any other.

mod lease;
mod log;
mod mirror;
mod names;
mod nats;
mod peers;
mod plans;
mod register;
mod standby;
mod transfer;

pub(crate) use lease::Lease;
pub(crate) use mirror::Mirror;
pub(crate) use names::{HeldNames, NameLocks};
pub(crate) use nats::{Nats, is_nats_url};
pub(crate) use peers::Peers;
pub(crate) use plans::Plans;
pub(crate) use register::NameRegister;
pub(crate) use standby::Standby;
pub(crate) use transfer::{download, upload};
