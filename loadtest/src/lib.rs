//! Bot swarms and benchmarks for Throng.

#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod swarm;
