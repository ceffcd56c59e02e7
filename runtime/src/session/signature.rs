//! What the parameters of RPCs, host tasks and steps must be, as traits that explain themselves.

use std::{marker::PhantomData, time::Duration};

use serde::{Serialize, de::DeserializeOwned};

use super::{
    context::Context,
    methods::{Call, make_call},
    objects::TaskFuture,
    task::HostTask,
};
use crate::schema::RefRewriter;

/// What each argument of an RPC must be.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent in an RPC",
    label = "needs `Serialize`, `Deserialize` and `Send`",
    note = "add `#[derive(Serialize, Deserialize)]` to it"
)]
pub trait RpcArgument: Serialize + DeserializeOwned + Send + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned + Send + 'static> RpcArgument for T {}

/// Compiles if a `T` can be sent.
pub fn assert_argument<T: RpcArgument>() {}

/// Makes an RPC's message from its name, its arguments and the way to rewrite their handles.
type MakeCall<T, A> = fn(&'static str, A, fn(&mut A, &mut RefRewriter<'_>)) -> Call<T>;

/// Finds the way to send the arguments `A` to a `T`, without an error of its own if there is none.
pub struct Sender<T, A>(PhantomData<(T, A)>);

impl<T, A: RpcArgument> Sender<T, A> {
    /// Makes the message.
    pub const CALL: MakeCall<T, A> = make_call::<T, A>;
}

/// Stands in for [`Sender::CALL`] in a build that [`assert_argument`] is about to stop.
pub trait CannotSend<T, A> {
    /// Never called.
    const CALL: MakeCall<T, A> = |_, _, _| unreachable!("an RPC's arguments are checked");
}

impl<T, A> CannotSend<T, A> for Sender<T, A> {}

/// The parameter of an RPC that comes after `self`.
#[diagnostic::on_unimplemented(
    message = "an RPC takes the context after `self`",
    label = "write `&mut Context` here"
)]
pub trait ContextParameter<'a, 'cx> {
    /// The context, as this type.
    fn given(cx: &'a mut Context<'cx>) -> Self;
}

#[diagnostic::do_not_recommend]
impl<'a, 'cx> ContextParameter<'a, 'cx> for &'a mut Context<'cx> {
    fn given(cx: Self) -> Self {
        cx
    }
}

#[diagnostic::do_not_recommend]
impl<'a, 'cx> ContextParameter<'a, 'cx> for &'a Context<'cx> {
    fn given(cx: &'a mut Context<'cx>) -> Self {
        cx
    }
}

/// The parameter of a host task of `T`.
#[diagnostic::on_unimplemented(
    message = "a host task takes its own handle",
    label = "write `HostTask<Self>` here"
)]
pub trait TaskParameter<T> {
    /// The handle, as this type.
    fn given(task: HostTask<T>) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T> TaskParameter<T> for HostTask<T> {
    fn given(task: Self) -> Self {
        task
    }
}

/// Boxes a host task. Its bound is where rustc explains why a future is not `Send`.
pub fn boxed_task(task: impl Future<Output = ()> + Send + 'static) -> TaskFuture {
    Box::pin(task)
}

/// The last parameter of an `#[input]` method.
#[diagnostic::on_unimplemented(
    message = "a step takes its length last, as a `Duration`",
    label = "write `Duration` here, and use `as_secs_f32` for a number"
)]
pub trait StepParameter {
    /// The length, as this type.
    fn given(dt: Duration) -> Self;
}

#[diagnostic::do_not_recommend]
impl StepParameter for Duration {
    fn given(dt: Self) -> Self {
        dt
    }
}
