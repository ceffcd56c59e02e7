//! Asks whether a value, or what it points to, has a mark.
//!
//! A question is a ladder of types, each of which derefs to the next. Method lookup climbs it and
//! stops at the first rung whose bounds hold. The top rung has no bounds, and says no.

use std::{
    marker::PhantomData,
    ops::Deref,
    thread::JoinHandle,
    time::{Instant, SystemTime},
};

use super::{Quiet, Warn, never};

/// Tells the lints something about a type.
pub trait Has<Mark> {}

/// The mark of a type whose `is_host` and `is_proxy` speak of this machine.
pub enum Authority {}

/// The mark of a type whose `invoke` and `spawn_task` start work on this machine alone.
pub enum Scheduler {}

/// The mark of a type that is `Migratable`.
pub enum Migrates {}

/// The mark of a type that implements `MigratableHooks`.
pub enum Hooks {}

/// The mark of a type on whose `impl MigratableHooks` the lints have run.
pub enum CheckedHooks {}

/// The mark of a thread's handle.
pub enum Thread {}

/// The mark of a type whose `elapsed` reads a clock.
pub enum Clock {}

/// The mark of a [`Clock`] that counts from the start of this program.
pub enum OwnClock {}

/// The mark of Bevy's `Timer` and `Stopwatch`.
pub enum Countdown {}

/// The mark of Bevy's `Local`.
pub enum SystemLocal {}

/// The mark of Bevy's components and resources.
pub enum Stored {}

/// The mark of those of them that `sync_serde` may sync.
pub enum StoredAsSerde {}

impl<T> Has<Thread> for JoinHandle<T> {}
impl Has<Clock> for Instant {}
impl Has<Clock> for SystemTime {}

/// The mark of a type with a field or an RPC, named by its hash, to which the lint with this number applies.
pub enum Watched<const FIELD: u64, const LINT: u8> {}

/// Whether a `T` has the mark behind this many pointers, or more.
pub struct Ask<T: ?Sized, Mark, const POINTERS: u8>(PhantomData<(Mark, T)>);

/// Asks whether the value or its target has the mark.
pub fn has<Mark, T: ?Sized>(_: &T) -> Ask<T, Mark, 0> {
    never()
}

/// Asks whether the value's target has the mark. A component in the game is always behind a pointer.
pub fn points_to<Mark, T: ?Sized>(_: &T) -> Ask<T, Mark, 1> {
    never()
}

/// Whether a `T` has the mark, whatever it may point to.
pub struct AskItself<T: ?Sized, Mark>(PhantomData<(Mark, T)>);

/// Asks whether the value has the mark. Its target's type need not be known yet.
pub fn itself_has<Mark, T: ?Sized>(_: &T) -> AskItself<T, Mark> {
    never()
}

impl<T: Has<Mark> + ?Sized, Mark> AskItself<T, Mark> {
    /// Yes.
    pub fn torchpass_answer(&self) -> Warn {
        Warn
    }
}

impl<T: ?Sized, Mark> Deref for AskItself<T, Mark> {
    type Target = Quiet;

    fn deref(&self) -> &Quiet {
        &Quiet
    }
}

macro_rules! rungs {
    ($($pointers:literal => $bound:path,)*) => {$(
        impl<T: $bound + ?Sized, Mark> Ask<T, Mark, $pointers> {
            /// Yes. The odd name keeps a game's own traits out of the lookup.
            pub fn torchpass_answer(&self) -> Warn {
                Warn
            }
        }

        impl<T: ?Sized, Mark> Deref for Ask<T, Mark, $pointers> {
            type Target = Ask<T, Mark, { $pointers + 1 }>;

            fn deref(&self) -> &Self::Target {
                never()
            }
        }
    )*};
}

// Bevy's `&mut Single<&mut T>` is three pointers from its `T`.
rungs! {
    0 => Has<Mark>,
    1 => Deref<Target: Has<Mark>>,
    2 => Deref<Target: Deref<Target: Has<Mark>>>,
    3 => Deref<Target: Deref<Target: Deref<Target: Has<Mark>>>>,
}

impl<T: ?Sized, Mark> Ask<T, Mark, 4> {
    /// No.
    pub fn torchpass_answer(&self) -> Quiet {
        Quiet
    }
}
