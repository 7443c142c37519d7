//! Asks for memory before it is needed, since one cache miss takes as long as all of an enemy's work.

const LINE: usize = 64;

/// Starts to bring a value into the cache, and does not wait for it. Spread the calls among other
/// work: a processor drops those that come in a burst.
#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<u8>();
    (0..size_of::<T>()).step_by(LINE).for_each(|offset| prefetch_line(start.wrapping_add(offset)));
    if align_of::<T>() < LINE && size_of::<T>() > align_of::<T>() {
        prefetch_line(start.wrapping_add(size_of::<T>() - 1));
    }
}

/// Each item of a list, with the one a little further on, whose memory it is time to ask for.
#[inline(always)]
pub(crate) fn looking_ahead<T>(items: &[T]) -> impl Iterator<Item = (&T, &T)> {
    const AHEAD: usize = 6;
    (0..items.len()).map(
        #[inline(always)]
        |index| (&items[index], &items[(index + AHEAD).min(items.len() - 1)]),
    )
}

/// The same, for places in a block.
#[inline(always)]
pub(crate) fn places_ahead(places: &[u16]) -> impl Iterator<Item = [usize; 2]> {
    looking_ahead(places).map(|(&place, &later)| [place.into(), later.into()])
}

/// Reads something of each item, so that their misses overlap. It suits many at once.
#[inline(always)]
pub(crate) fn warm<T>(items: impl Iterator<Item = T>, read: impl Fn(T) -> u32) {
    std::hint::black_box(items.fold(0, |all, item| all | read(item)));
}

/// An item in each line of an array.
#[inline(always)]
pub(crate) fn lines<T>(array: &[T]) -> impl Iterator<Item = &T> {
    array.iter().step_by((LINE / size_of::<T>()).max(1))
}

#[inline(always)]
#[allow(unsafe_code, unused_variables)]
fn prefetch_line(address: *const u8) {
    // SAFETY: a prefetch reads nothing and cannot fault, and every such processor has the instruction.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}
