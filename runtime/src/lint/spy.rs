//! Asks whether a method takes its receiver by `&mut`.
//!
//! In `spy[key].method()`, the compiler picks the method first. If that wants `&mut`, it goes back and has
//! the index go through `IndexMut`, which takes only one kind of key. Otherwise the key's kind stays open,
//! and the first that is asked for fits.

use std::{
    marker::PhantomData,
    ops::{Deref, Index, IndexMut},
};

use super::{Quiet, Warn, never};

/// Holds a `T`, as far as the compiler knows.
pub struct Spy<T: ?Sized>(PhantomData<T>);

/// Its kind is [`Warn`] once it has been used to write.
pub struct Key<Kind>(PhantomData<Kind>);

/// A spy for the value in a place.
pub fn spy<T: ?Sized>(_: *const T) -> Spy<T> {
    never()
}

/// A key of a kind that is still open.
pub fn key<Kind>() -> Key<Kind> {
    never()
}

impl<T: ?Sized, Kind> Index<Key<Kind>> for Spy<T> {
    type Output = T;

    fn index(&self, _: Key<Kind>) -> &T {
        never()
    }
}

impl<T: ?Sized> IndexMut<Key<Warn>> for Spy<T> {
    fn index_mut(&mut self, _: Key<Warn>) -> &mut T {
        never()
    }
}

impl Key<Quiet> {
    /// No.
    pub fn torchpass_answer(&self) -> Quiet {
        Quiet
    }
}

impl<Kind> Deref for Key<Kind> {
    type Target = Written;

    fn deref(&self) -> &Written {
        &Written
    }
}

/// What a key that is not [`Quiet`] leads to.
pub struct Written;

impl Written {
    /// Yes.
    pub fn torchpass_answer(&self) -> Warn {
        Warn
    }
}

/// The type of a call's copy. The second argument is there to be checked after it.
pub fn twin<T>(_: T, (): ()) -> PhantomData<T> {
    never()
}

/// Gives `value` back, and its copy the same type.
#[inline(always)]
pub fn tie<T>(value: T, _: Option<PhantomData<T>>) -> T {
    value
}
