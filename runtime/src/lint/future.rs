//! Asks whether a call returns a future.
//!
//! The other probes use method lookup, which wants its answer at once. But the type of a call such
//! as `text.parse().unwrap()` may be settled lines later, and a lookup would force a guess and break
//! the game's build. This probe waits for the one choice that the compiler makes after all inference:
//! whether a closure captures by value or by reference.
//!
//! In `judge(message, || coin.spend())`, the closure borrows a coin that is `Copy` and owns one that is not.
//! The first is only `Unpin` and the second only `Send`, which picks the type that `judge` returns.
//! That is too late for a deprecation, so the warning is an unused `#[must_use]` value.

use std::{
    cell::Cell,
    marker::{PhantomData, PhantomPinned},
};

use super::never;

/// `Copy` if `T` is a future. Always `Send`, and never `Sync` or `Unpin`.
pub struct Coin<T>(PhantomData<fn() -> T>, PhantomData<Cell<PhantomPinned>>);

impl<T: Future> Clone for Coin<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Future> Copy for Coin<T> {}

impl<T> Coin<T> {
    /// Uses the coin by value.
    pub fn spend(self) {}
}

/// The verdict that says nothing.
pub struct NotAFuture;

/// A verdict that warns, by being `#[must_use]`.
pub trait Loud {}

/// Exactly one verdict fits a closure that spends a coin.
pub trait Earns<Message, Verdict> {}

impl<Closure: Send, Message> Earns<Message, NotAFuture> for Closure {}
impl<Closure: Unpin, Message: Loud> Earns<Message, Message> for Closure {}

/// The verdict. It is boxed because an enclosing closure needs each expression's outermost type.
pub fn judge<Message, Verdict>(_: Message, _: impl Earns<Message, Verdict>) -> Box<Verdict> {
    never()
}
