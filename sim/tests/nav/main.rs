//! The map and navigation, driven by simple walkers.

mod bodies;
mod changes;
mod chasing;
mod doors;
mod fire;
mod formats;
mod planning;
mod queue;
mod rays;
mod scene;
