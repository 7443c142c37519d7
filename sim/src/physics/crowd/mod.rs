//! Keeps bodies out of each other, and crowds moving.
//!
//! Three rules work at three ranges. A walker swerves to miss those that it would meet in the next
//! second ([`avoidance`]). No step takes more than its share of the gap to a neighbour
//! ([`pairs`]). And where that leaves a jam, one side backs out of it ([`right_of_way`]).
//! Each reads only the grid, and writes only its own enemy, so all enemies can go at once.

mod avoidance;
mod contact;
mod half_planes;
mod muster;
mod neighbourhood;
mod overlap;
mod pairs;
mod right_of_way;

pub(crate) use avoidance::{Looks, Outlook, congestion};
pub(crate) use contact::{Contacts, MARGIN, Manner, Pressure, Walker};
pub(crate) use overlap::{overlaps, share_overlapping};

pub(crate) use neighbourhood::Neighbourhood;
pub(crate) use pairs::CORE;
pub(crate) use right_of_way::{PATIENCE_S, Wish, negotiate};
