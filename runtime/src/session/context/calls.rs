//! Things to run later or elsewhere: RPCs, timers and local tasks.

use std::time::Duration;

use super::Context;
use crate::{
    ids::{Ref, RequestId, TimeUntil, TimerId},
    replica::{Invocation, RequestError, RpcIndex, Timer},
    rpc::RequestBody,
    schema::Migratable,
    session::{methods::Call, objects::RunningTask, task::Task},
};

impl Context<'_> {
    /// Sends an RPC. It is queued, on the host too, and runs in the order sent.
    ///
    /// It takes effect exactly once, whatever happens to the host, unless this player leaves or
    /// gets an [`Event::RequestFailed`] with the id that this returns.
    #[track_caller]
    pub fn send<T: Migratable>(&mut self, to: Ref<T>, call: Call<T>) -> RequestId {
        if !self.require(!self.node.has_ended(), "send", "the game has ended") {
            return self.requests.unqueued_id();
        }
        let queued = self.invocation(to, call).and_then(|call| {
            self.requests
                .push(RequestBody::Call(call))
                .ok_or(RequestError::TooManyRequests)
        });
        queued.unwrap_or_else(|error| {
            let request = self.requests.unqueued_id();
            self.world.events.request_failed(request, error);
            request
        })
    }

    /// Sends an RPC after a delay, from whoever hosts then. The timer is state: it survives, and
    /// fires once. Every machine holds its arguments, so keep secrets out of them. Host only.
    #[track_caller]
    pub fn send_after<T: Migratable>(
        &mut self,
        delay: Duration,
        to: Ref<T>,
        call: Call<T>,
    ) -> TimerId {
        let (call, due) = (self.invocation(to, call), self.now() + delay);
        match (self.controls("send_after"), call) {
            (Some((controls, replica)), Ok(call)) => {
                let timer = TimerId(replica.make_id());
                controls
                    .timers
                    .set(timer, Timer { due, call }, &mut replica.session);
                timer
            }
            (Some(_), Err(_)) => {
                self.ignore(
                    "send_after",
                    "its target is local, or its arguments cannot be sent",
                );
                TimerId::default()
            }
            (None, _) => TimerId::default(),
        }
    }

    /// Stops a timer, and says whether it had yet to fire. Host only.
    pub fn cancel_timer(&mut self, timer: TimerId) -> bool {
        self.controls("cancel_timer")
            .and_then(|(controls, replica)| controls.timers.remove(timer, &mut replica.session))
            .is_some()
    }

    /// Runs `f` after a delay, on this machine only. No other host will run it: for that, use
    /// [`send_after`](Self::send_after).
    pub fn invoke(&mut self, delay: Duration, f: impl FnOnce(&mut Context<'_>) + Send + 'static) {
        let due = TimeUntil::after(self.now(), delay);
        self.spawn_task(move |task| async move {
            task.until(move |cx| due.is_due(cx.now())).await;
            task.with(f).await;
        });
    }

    /// Starts a task on this machine only, polled inside each update. It runs on through a
    /// migration, and no other host will resume it: for that, use a `#[host_task]`.
    pub fn spawn_task<F>(&mut self, start: impl FnOnce(Task) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.local_tasks
            .push(RunningTask::start(|jobs| Box::pin(start(Task(jobs)))));
    }

    #[track_caller]
    fn invocation<T: Migratable>(
        &self,
        to: Ref<T>,
        call: Call<T>,
    ) -> Result<Invocation, RequestError> {
        let ty = self.world.types.index_of::<T>();
        let rpc = self
            .world
            .types
            .catalog()
            .rpcs(ty)
            .iter()
            .position(|rpc| rpc.name == call.name);
        let rpc = RpcIndex(rpc.expect("the macro that made this call registered its RPC"));
        if to.id().is_local() {
            return Err(RequestError::NoTarget);
        }
        let args = (call.pack)(&self.world.objects.handles);
        let args = args.map_err(|error| RequestError::BadArguments(error.to_string()))?;
        let limit = self.limits().max_argument_bytes();
        if args.size() > limit {
            let why = format!("they take {} bytes, and the limit is {limit}", args.size());
            return Err(RequestError::BadArguments(why));
        }
        Ok(Invocation {
            object: to.id(),
            ty,
            rpc,
            args,
        })
    }
}
