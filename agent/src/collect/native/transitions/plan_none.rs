//! For processors without a trampoline. Wrappers and the proxies that are not variadic still work.

pub fn entrance(_: usize) -> Option<usize> {
    None
}
