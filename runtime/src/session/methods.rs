//! What `#[derive(Migratable)]` and `#[torchpass::methods]` register for a type.

use std::{any::Any, collections::BTreeMap, fmt, marker::PhantomData};

use serde::{Serialize, de::DeserializeOwned};

use super::{
    Context, HostTask,
    registry::downcast,
    task::{JobQueue, TaskFuture},
};
use crate::{
    codec::{CodecError, shape_of},
    ids::{ObjectId, Ref, printable},
    replica::{OldValue, RequestError},
    schema::{Handles, Migratable, Packed, RefRewriter, TypeInfo},
};

type Rewrite<A> = fn(&mut A, &mut RefRewriter<'_>);
type Pack = Box<dyn FnOnce(&Handles) -> Result<Packed, CodecError> + Send>;
/// With no value to run on, it only checks the arguments.
type RunRpc = Box<
    dyn Fn(Option<&mut dyn Any>, &mut Context<'_>, &Packed) -> Result<(), RequestError>
        + Send
        + Sync,
>;
pub(super) type OnChange = Box<dyn Fn(&mut dyn Any, &mut Context<'_>, OldValue) + Send + Sync>;
pub(super) type StartTask = Box<dyn Fn(ObjectId, JobQueue) -> TaskFuture + Send + Sync>;

/// A call of one of `T`'s RPCs, with its arguments. `#[torchpass::methods]` gives each RPC a
/// function of the same name that makes one.
#[must_use = "a call does nothing until it is given to `Context::send`"]
pub struct Call<T> {
    pub(super) name: &'static str,
    pub(super) pack: Pack,
    target: PhantomData<fn() -> T>,
}

impl<T> fmt::Debug for Call<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Call({})", self.name)
    }
}

/// Makes a [`Call`].
pub(super) fn call<T, A: Serialize + Send + 'static>(
    name: &'static str,
    args: A,
    rewrite: Rewrite<A>,
) -> Call<T> {
    let pack = Box::new(move |handles: &Handles| Packed::pack(args, rewrite, handles));
    Call {
        name,
        pack,
        target: PhantomData,
    }
}

/// Where an RPC's body runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RpcTarget {
    /// On the host.
    Host,
    /// On the object's owner, or on the host if it has none.
    Owner,
    /// On the host and then, if that succeeded, on everyone else.
    All,
}

/// What an `#[rpc(..)]` attribute says.
#[derive(Clone, Copy, Debug)]
pub struct RpcSpec {
    /// The method's name.
    pub name: &'static str,
    /// Where it runs.
    pub target: RpcTarget,
    /// Whether players other than the owner may call it.
    pub anyone: bool,
    /// What its sender must have been granted.
    pub permission: Option<&'static str>,
}

/// What an RPC's body may return.
#[diagnostic::on_unimplemented(
    message = "an RPC cannot return `{Self}`",
    label = "nobody would get this",
    note = "return nothing, or `Result<(), E>` where `E: Display`; put results in synced fields"
)]
pub trait RpcOutcome {
    /// The error's text, for the sender.
    fn into_result(self) -> Result<(), String>;
}

#[diagnostic::do_not_recommend]
impl RpcOutcome for () {
    fn into_result(self) -> Result<(), String> {
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<E: fmt::Display> RpcOutcome for Result<(), E> {
    fn into_result(self) -> Result<(), String> {
        self.map_err(|error| error.to_string())
    }
}

pub(super) struct Rpc {
    pub(super) spec: RpcSpec,
    pub(super) shape: u64,
    pub(super) run: RunRpc,
}

#[derive(Default)]
pub(super) struct Declared {
    /// Sorted by name.
    pub(super) rpcs: Vec<Rpc>,
    /// By the field's place in its type.
    pub(super) on_change: BTreeMap<usize, OnChange>,
    pub(super) host_tasks: Vec<StartTask>,
}

/// Collects what generated code declares for `T`.
pub struct Methods<T> {
    field_names: Vec<String>,
    declared: Declared,
    target: PhantomData<fn() -> T>,
}

impl<T: Migratable> Methods<T> {
    pub(super) fn collect(info: &TypeInfo) -> Declared {
        let field_names = info.fields.iter().map(|field| field.name.clone()).collect();
        let mut methods = Self {
            field_names,
            declared: Declared::default(),
            target: PhantomData,
        };
        T::__declare(&mut methods);
        methods.declared.rpcs.sort_by_key(|rpc| rpc.spec.name);
        methods.declared
    }

    /// Recovers the collector that `Migratable::__declare` was given.
    pub fn of(erased: &mut dyn Any) -> &mut Self {
        downcast(erased)
    }

    /// Declares a field's `on_change`.
    pub fn on_change<F: 'static>(
        &mut self,
        field: &'static str,
        run: fn(&mut T, &mut Context<'_>, F),
    ) {
        let index = self.field_names.iter().position(|name| name == field);
        let run: OnChange = Box::new(move |value, cx, old| {
            run(
                downcast(value),
                cx,
                *old.downcast().expect("an old value has its field's type"),
            );
        });
        self.declared
            .on_change
            .insert(index.expect("`on_change` is on a synced field"), run);
    }

    /// Declares an RPC.
    pub fn rpc<A: Serialize + DeserializeOwned + Send + 'static>(
        &mut self,
        spec: RpcSpec,
        rewrite: Rewrite<A>,
        run: fn(&mut T, &mut Context<'_>, A) -> Result<(), String>,
    ) {
        let run: RunRpc = Box::new(move |value, cx, packed| {
            let args = packed.unpack(rewrite, &cx.core.handles, &cx.core.node.settings().limits);
            let args = args.map_err(|error| RequestError::BadArguments(error.to_string()))?;
            let Some(value) = value else { return Ok(()) };
            run(downcast(value), cx, args).map_err(|text| RequestError::Rejected(printable(&text)))
        });
        let shape = shape_of::<A>().wrapping_add(spec.target as u64);
        self.declared.rpcs.push(Rpc { spec, shape, run });
    }

    /// Declares a `#[host_task]`.
    pub fn host_task(&mut self, start: fn(HostTask<T>) -> TaskFuture) {
        let start = move |object, job_queue| start(HostTask::new(Ref::new(object), job_queue));
        self.declared.host_tasks.push(Box::new(start));
    }
}
