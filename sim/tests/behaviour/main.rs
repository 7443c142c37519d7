//! The world as its users drive it: a file, commands, and the events and states that come out.

mod commands;
mod crowds;
mod determinism;
mod guard;
mod level_of_detail;
mod machines;
mod paths;
mod scene;
mod senses;
mod snapshots;
