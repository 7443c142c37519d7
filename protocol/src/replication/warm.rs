//! Fetches a client's memory before it is needed.
//!
//! Among hundreds of clients, none of one's memory is still in the cache when its next tick comes.
//! Misses that are met one by one take longer than all the work, and those that overlap take little.

use std::hint::black_box;

const LINE_BYTES: usize = 64;

/// Reads values that nothing waits for, so that their misses overlap.
#[inline]
pub(super) fn warm(values: impl Iterator<Item = u64>) {
    black_box(values.fold(0, |all, value| all | value));
}

/// The same for something of an item in each cache line of an array.
#[inline]
pub(super) fn warm_array<T>(array: &[T], read: impl Fn(&T) -> u64) {
    warm(array.iter().step_by((LINE_BYTES / size_of::<T>()).max(1)).map(read));
}
