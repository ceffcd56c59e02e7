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

/// The outcome for a type without a block.
pub trait NoMethodsBlock {
    /// Does nothing.
    const DECLARE: fn(&mut dyn Any) = |_| {};
    /// A value that is not `Send`.
    const FOUND: PhantomData<*const ()> = PhantomData;
}

impl<T> NoMethodsBlock for MethodsBlock<T> {}

/// A type whose `Migratable` impl looks for a `#[methods]` block.
#[diagnostic::on_unimplemented(
    message = "nothing would register the RPCs and host tasks of `{Self}`",
    label = "this needs a `Migratable` impl that knows of them",
    note = "add `#[derive(Migratable)]` to the type, or put `#[torchpass::methods]` on its \
            hand-written `impl Migratable` too",
    note = "for a generic type, this block needs the bounds under which the type is `Migratable`"
)]
pub trait LooksForMethods: Migratable {
    /// The `FOUND` that it saw. A generic impl misses a block that has more bounds than its own, and
    /// an auto trait is the one thing that can carry such news out of a function.
    fn outcome() -> impl Sized {}
}

/// The outcome of a search that found the block.
#[diagnostic::on_unimplemented(
    message = "the RPCs and host tasks in this block would not be registered",
    label = "this is narrower than the type's `Migratable` impl",
    note = "write the block for every argument of the type, and put its bounds on the type itself"
)]
pub trait Found {}

#[diagnostic::do_not_recommend]
impl<Outcome: Send> Found for Outcome {}

/// Compiles if the search found the block.
pub fn assert_found(_: impl Found) {}
