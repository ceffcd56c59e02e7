//! Lets generated code ask what a type implements. An inherent item wins over a trait's where its
//! bounds hold, so with both traits in scope `Probe::<T>::REWRITE` compiles for any `T`.

use std::marker::PhantomData;

use serde::{Serialize, de::DeserializeOwned};

use super::{Handle, HandleType, RefRewriter, Rewrite, RewriteRefs};

/// Questions about `T`.
pub struct Probe<T: ?Sized>(PhantomData<T>);

impl<T: RewriteRefs> Probe<T> {
    /// Rewrites the handles in a `T`.
    pub const REWRITE: Rewrite<T> = T::rewrite_refs;
}

/// The answers for a type without [`RewriteRefs`].
pub trait NothingToRewrite<T: ?Sized> {
    /// Does nothing.
    const REWRITE: Rewrite<T> = |_, _| {};
}

impl<T: ?Sized> NothingToRewrite<T> for Probe<T> {}

impl<T: Handle> Probe<T> {
    /// Rewrites a value that is itself a handle, and says whether it is one.
    pub fn rewrite_handle(value: &mut T, refs: &mut RefRewriter<'_>) -> bool {
        refs.handle(value);
        true
    }
}

impl<T: Handle + Serialize + DeserializeOwned> Probe<T> {
    /// What to submit for `T`.
    pub const HANDLE_TYPE: HandleType = HandleType::of::<T>();
}

/// The answers for a type without [`Handle`].
pub trait NotAHandle<T: ?Sized> {
    /// An entry that the registry leaves out.
    const HANDLE_TYPE: HandleType = HandleType::NONE;

    /// Does nothing.
    fn rewrite_handle(_: &mut T, _: &mut RefRewriter<'_>) -> bool {
        false
    }
}

impl<T: ?Sized> NotAHandle<T> for Probe<T> {}
