//! The types behind the lints. None of this ever runs.
//!
//! A macro sees tokens but no types, and stable Rust lets it raise no warning. So beside each
//! suspect token it writes a *probe*: dead code that asks the compiler a question about a type. The
//! answer is [`Warn`] or [`Quiet`]. The probe offers it a value with a deprecated method, whose note is the
//! lint's message, and only `Warn` hands that back.

mod answer;
mod contents;
mod future;
mod marks;
mod spy;

pub use answer::{Quiet, Warn};
pub use contents::{Players, Timers, holds};
pub use future::{Loud, judge};
pub use marks::{
    Authority, CheckedHooks, Clock, Countdown, Has, Hooks, Migrates, OwnClock, Scheduler, Stored,
    StoredAsSerde, SystemLocal, Thread, Watched, has, itself_has, points_to,
};
pub use spy::{key, spy, tie, twin};

/// Starts a probe. The compiler checks the types of code after this, but not its borrows or moves,
/// and then discards it.
pub fn never() -> ! {
    unreachable!("probes are never run")
}

/// A reference to a place that a probe could only name by address, such as a packed field.
pub fn place<'a, T: ?Sized>(_: *const T) -> &'a T {
    never()
}

/// A reference to a value of any type.
pub fn conjure<'a, T: ?Sized>() -> &'a T {
    never()
}

/// What a `for` or a `?` would take out of a value.
pub fn item<I: IntoIterator>(_: I) -> I::Item {
    never()
}

/// Gives `value` back. `probe` learns its type, and whether the code is host-only, and is not called.
#[inline(always)]
pub fn watch<T, Gate: Copy>(value: T, _: Option<Gate>, _probe: impl Fn(&T, Gate) + Copy) -> T {
    value
}

/// Gives the derive a body in which to probe its own fields.
pub trait ProbeFields {
    /// Never called.
    fn probe();
}
