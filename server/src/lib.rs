//! A headless, authoritative server for a game's enemies.

pub mod cli;
