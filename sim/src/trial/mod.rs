//! The two ways in which a designer tries a world out.

pub mod playtest;
pub mod scenario;
