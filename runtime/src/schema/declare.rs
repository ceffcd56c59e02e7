//! Connects a `#[methods]` block to its type's `Migratable` impl, which another macro wrote, and
//! makes it a compile error if the two do not meet.

use std::{any::Any, marker::PhantomData};

use super::Migratable;

/// What a `#[methods]` block implements. The name is the message that a second block gets.
pub trait AllRpcsAndTasksInOneMethodsBlock {
    /// Registers the block's RPCs and tasks, as `Migratable::__declare` asks.
    fn declare(methods: &mut dyn Any);
}

/// Looks for the block of `T`. An inherent item wins over [`NoMethodsBlock`]'s where its bounds hold.
pub struct MethodsBlock<T>(PhantomData<T>);

impl<T: AllRpcsAndTasksInOneMethodsBlock> MethodsBlock<T> {
    /// Registers the block.
    pub const DECLARE: fn(&mut dyn Any) = T::declare;
    /// A value that is `Send`.
    pub const FOUND: () = ();
}

impl<T: LooksForMethods> MethodsBlock<T> {
    /// Whether the type looks for a block, and whether it finds one.
    pub fn search() -> (Sought, impl Sized) {
        (Sought, T::outcome())
    }
}

/// The answers for a type that has no block, or does not look for one.
pub trait NoMethodsBlock {
    /// Does nothing.
    const DECLARE: fn(&mut dyn Any) = |_| {};
    /// A value that is not `Send`.
    const FOUND: PhantomData<*const ()> = PhantomData;

    /// Nothing is sought.
    fn search() -> (NotSought, ()) {
        (NotSought, ())
    }
}

impl<T> NoMethodsBlock for MethodsBlock<T> {}

/// A type whose `Migratable` impl looks for a `#[methods]` block.
pub trait LooksForMethods: Migratable {
    /// The `FOUND` that it saw. A generic impl misses a block that has more bounds than its own, and
    /// an auto trait is the one thing that can carry such news out of a function.
    fn outcome() -> impl Sized {}
}

/// The type looks for a block.
pub struct Sought;

/// The type does not look for a block.
pub struct NotSought;

/// Holds if `T` looks for a block.
#[diagnostic::on_unimplemented(
    message = "nothing would register the RPCs and host tasks of `{T}`",
    label = "this needs a `Migratable` impl that knows of them",
    note = "add `#[derive(Migratable)]` to the type, or put `#[torchpass::methods]` on its \
            hand-written `impl Migratable` too",
    note = "if the type is generic, give it and this block the bounds that make it `Migratable`, \
            such as `T: Default + Send + Sync + 'static`"
)]
pub trait IsSought<T> {}

#[diagnostic::do_not_recommend]
impl<T> IsSought<T> for Sought {}

/// Holds if `T` finds its block.
#[diagnostic::on_unimplemented(
    message = "the RPCs and host tasks of `{T}` would not be registered",
    label = "this is narrower than the type's `Migratable` impl",
    note = "write the block for every argument of the type, and put its bounds on the type itself"
)]
pub trait IsFound<T> {}

#[diagnostic::do_not_recommend]
impl<T, Outcome: Send> IsFound<T> for Outcome {}

/// Compiles if the search by `T` found its block.
pub fn assert_registered<T>(_: (impl IsSought<T>, impl IsFound<T>)) {}
