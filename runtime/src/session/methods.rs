//! What `#[derive(Migratable)]` and `#[torchpass::methods]` register for a type.

use std::{
    any::Any,
    collections::{BTreeMap, BTreeSet},
    fmt,
    marker::PhantomData,
    time::Duration,
};

use serde::{Serialize, de::DeserializeOwned};

use super::{
    context::{Context, Job},
    objects::{JobQueue, TaskFuture, downcast},
    task::HostTask,
};
use crate::{
    codec::{CodecError, Limits, shape_of},
    ids::{ObjectId, Ref, printable},
    input::{Input, InputKind},
    replica::{OldValue, RequestError},
    rpc::RpcSpec,
    schema::{Handles, Migratable, Packed, RefRewriter, Survey, TypeInfo},
    smoothing::SmoothField,
};

type Rewrite<A> = fn(&mut A, &mut RefRewriter<'_>);
type Pack = Box<dyn FnOnce(&Handles) -> Result<Packed, CodecError> + Send>;
type RunRpc =
    Box<dyn Fn(&mut dyn Any, &mut Context<'_>, &Packed) -> Result<(), RequestError> + Send + Sync>;
type CheckArguments =
    Box<dyn Fn(&Packed, &Handles, &Limits) -> Result<(), RequestError> + Send + Sync>;
pub(super) type OnChange = Box<dyn Fn(&mut dyn Any, &mut Context<'_>, OldValue) + Send + Sync>;
pub(super) type StartTask = Box<dyn Fn(ObjectId, JobQueue<Job>) -> TaskFuture + Send + Sync>;

pub(super) type RunStep =
    Box<dyn Fn(&mut dyn Any, &mut Context<'_>, &dyn Any, Duration) + Send + Sync>;

/// A call of one of `T`'s RPCs, with its arguments. `#[torchpass::methods]` gives each RPC a
/// function of the same name that makes one.
#[must_use = "a call does nothing until it is given to `Context::send`"]
pub struct Call<T> {
    pub(super) name: &'static str,
    pub(super) pack: Pack,
    pub(super) about: Option<ObjectId>,
    target: PhantomData<fn() -> T>,
}

impl<T> Call<T> {
    /// For the Bevy plugin: a system's `#[rpc(all)]` goes only to those who see this object. A saved timer forgets it.
    #[doc(hidden)]
    pub fn __about(self, about: Option<ObjectId>) -> Self {
        Self { about, ..self }
    }
}

impl<T> fmt::Debug for Call<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Call({})", self.name)
    }
}

/// Makes a [`Call`].
pub(super) fn make_call<T, A: Serialize + Send + 'static>(
    name: &'static str,
    args: A,
    rewrite: Rewrite<A>,
) -> Call<T> {
    let pack = Box::new(move |handles: &Handles| Packed::pack(args, rewrite, handles));
    Call {
        name,
        pack,
        about: None,
        target: PhantomData,
    }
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
    /// The types in its arguments that nothing would rewrite, were they handles.
    pub(super) unreached: BTreeSet<&'static str>,
    run: RunRpc,
    check: CheckArguments,
}

impl Rpc {
    pub(super) fn run(
        &self,
        value: &mut dyn Any,
        cx: &mut Context<'_>,
        args: &Packed,
    ) -> Result<(), RequestError> {
        (self.run)(value, cx, args)
    }

    /// Whether it could be run with these arguments.
    pub(super) fn check(
        &self,
        args: &Packed,
        handles: &Handles,
        limits: &Limits,
    ) -> Result<(), RequestError> {
        (self.check)(args, handles, limits)
    }
}

#[derive(Default)]
pub(super) struct Declared {
    /// Sorted by name.
    pub(super) rpcs: Vec<Rpc>,
    /// By the field's place in its type.
    pub(super) on_change: BTreeMap<usize, OnChange>,
    pub(super) host_tasks: Vec<StartTask>,
    pub(super) steps: Vec<(InputKind, RunStep)>,
    pub(super) smooth_fields: Option<fn() -> Vec<SmoothField>>,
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
        let survey = Survey::of(rewrite);
        let route = survey.route(rewrite);
        let unpack = move |packed: &Packed, handles: &Handles, limits: &Limits| {
            let args = packed.unpack(route, handles, limits);
            args.map_err(|error| RequestError::BadArguments(error.to_string()))
        };
        let check: CheckArguments =
            Box::new(move |packed, handles, limits| unpack(packed, handles, limits).map(drop));
        let run: RunRpc = Box::new(move |value, cx, packed| {
            let args = unpack(packed, cx.handles(), cx.limits())?;
            run(downcast(value), cx, args).map_err(|text| RequestError::Rejected(printable(&text)))
        });
        let shape =
            shape_of::<A>().wrapping_add(spec.target as u64 * 2 + u64::from(spec.unreliable));
        self.declared.rpcs.push(Rpc {
            spec,
            shape,
            unreached: survey.unreached,
            run,
            check,
        });
    }

    /// Declares an `#[input]` method, which takes an `I`.
    pub fn step<I: Input>(&mut self, run: fn(&mut T, &mut Context<'_>, &dyn Any, Duration)) {
        let run: RunStep =
            Box::new(move |value, cx, input, dt| run(downcast(value), cx, input, dt));
        self.declared.steps.push((InputKind::of::<I>(), run));
    }

    /// Declares that there are smooth fields.
    pub fn smooth(&mut self, fields: fn() -> Vec<SmoothField>) {
        self.declared.smooth_fields = Some(fields);
    }

    /// Declares a `#[host_task]`.
    pub fn host_task(&mut self, start: fn(HostTask<T>) -> TaskFuture) {
        let start = move |object, jobs| start(HostTask::new(Ref::new(object), jobs));
        self.declared.host_tasks.push(Box::new(start));
    }
}
