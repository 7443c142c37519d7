//! Large arrays go in huge pages, which spares the processor most of its address lookups.

/// Asks for huge pages for the room that an array has for `count` items, before they are written.
/// It is only advice, and only Linux takes it.
#[allow(unsafe_code, unused_variables)]
pub(crate) fn prefer_huge_pages<T>(array: &[T], count: usize) {
    const HUGE: usize = 2 << 20;
    let start = array.as_ptr().cast::<u8>();
    let skipped = start.addr().next_multiple_of(HUGE) - start.addr();
    let length = (count * size_of::<T>()).saturating_sub(skipped) / HUGE * HUGE;
    #[cfg(target_os = "linux")]
    if length > 0 {
        // SAFETY: this advice changes no byte and no mapping, whatever the range.
        unsafe {
            libc::madvise(
                start.wrapping_add(skipped).cast_mut().cast(),
                length,
                libc::MADV_HUGEPAGE,
            )
        };
    }
}
