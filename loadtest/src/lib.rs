//! Bot swarms and benchmarks for Throng.

mod bench;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod simulate;
#[doc(hidden)]
pub mod swarm;
