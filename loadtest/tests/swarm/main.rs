//! The swarm, and real clients behind its relay.

mod bad_links;
mod bench;
mod command_line;
mod simulation;
