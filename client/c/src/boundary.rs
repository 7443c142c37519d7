//! What crosses between C and Rust: pointers one way, and errors the other.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::texts::c_string;

/// The error is for `throng_last_error`.
pub(crate) type Outcome<T> = Result<T, String>;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Runs a call from C. An error or a panic becomes the thread's last error, and gives `failed`.
pub(crate) fn guard<T>(failed: T, call: impl FnOnce() -> Outcome<T>) -> T {
    let outcome = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let words = panic.downcast_ref::<String>().map(|words| &**words);
        let words = words.or(panic.downcast_ref::<&str>().copied());
        Err(format!("Throng panicked: {}", words.unwrap_or("no reason given")))
    });
    outcome.unwrap_or_else(|cause| {
        // A thread that is ending has nowhere left to keep it.
        let _ = LAST_ERROR.try_with(|last| last.replace(c_string(&cause)));
        failed
    })
}

pub(crate) fn last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// `pointer` must be null, or lead to text that ends in a zero.
pub(crate) unsafe fn optional_text<'a>(
    pointer: *const c_char,
    what: &str,
) -> Outcome<Option<&'a str>> {
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str());
    text.transpose().map_err(|_| format!("`{what}` is not UTF-8"))
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, what: &str) -> Outcome<&'a str> {
    unsafe { optional_text(pointer, what) }?.ok_or_else(|| format!("`{what}` is NULL"))
}

fn length<T>(array: *const T, count: i32) -> Outcome<usize> {
    match usize::try_from(count) {
        Ok(1..) if array.is_null() => Err("the array is NULL".into()),
        length => length.map_err(|_| "the array's length is negative".into()),
    }
}

/// `array` must be null, or hold `count` values.
pub(crate) unsafe fn slice<'a, T>(array: *const T, count: i32) -> Outcome<&'a [T]> {
    Ok(match length(array, count)? {
        0 => &[],
        length => unsafe { std::slice::from_raw_parts(array, length) },
    })
}

/// Takes no more `items` than fit. `array` must be null, or have room for `capacity`.
pub(crate) unsafe fn fill<T>(
    array: *mut T,
    capacity: i32,
    items: impl Iterator<Item = T>,
) -> Outcome<i32> {
    let items = items.take(length(array, capacity)?).enumerate();
    Ok(items
        .map(|(index, item)| unsafe { array.add(index).write(item) })
        .fold(0, |sum, ()| sum + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_the_last_error() {
        assert_eq!(guard(-1, || panic!("on {}\0", "purpose")), -1);
        let error = unsafe { CStr::from_ptr(last_error()) };
        assert_eq!(error, c"Throng panicked: on purpose ");
    }
}
