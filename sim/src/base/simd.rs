//! Compiles a hot loop more than once, and runs the copy that suits this processor.
//!
//! Every AArch64 processor has NEON, so there one copy serves.

/// Runs `work`, with AVX2 and BMI instructions where there are any. Rust never fuses or reorders
/// float operations, so the result is the same either way. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub(crate) fn widest<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the function only needs the features that were detected just above.
        #[allow(unsafe_code)]
        return unsafe { with_avx2(work) };
    }
    work()
}

/// The same for loops over lanes that are within such work, with AVX-512 where there is any.
#[inline(always)]
pub(crate) fn across_lanes<T>(work: impl FnOnce() -> T) -> T {
    // Processors that are too old for VBMI2 slow down for wide vectors.
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512vbmi2")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512dq")
    {
        #[target_feature(enable = "avx512vbmi2,avx512vl,avx512dq")]
        fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the function only needs the features that were detected just above.
        #[allow(unsafe_code)]
        return unsafe { with_avx512(work) };
    }
    work()
}
