//! Third-party parsers that panic on damaged input.

thread_local! {
    static CATCHING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// The result of a third-party parser, or `None` if it panics.
pub fn catching_panics<T>(parse: impl FnOnce() -> T) -> Option<T> {
    CATCHING.set(true);
    let parsed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(parse));
    CATCHING.set(false);
    parsed.ok()
}

/// Whether a panic on this thread would be turned into an error, so that a hook need not print it.
pub fn is_catching_panics() -> bool {
    CATCHING.get()
}
