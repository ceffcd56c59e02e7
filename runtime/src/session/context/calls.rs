//! Things to run later or elsewhere: RPCs, timers and local tasks.

use std::{collections::BTreeSet, time::Duration};

use super::{Caller, Context};
use crate::{
    ids::{PlayerId, Ref, RequestId, TimerId},
    replica::{Invocation, RequestError, RpcIndex, Timer},
    rpc::{Cause, MAX_EFFECT_BYTES, RequestBody},
    schema::Migratable,
    session::{
        methods::Call,
        objects::{OwnCall, PendingHook, RunningTask},
        task::Task,
    },
};

impl Context<'_> {
    /// Sends an RPC. Calls run in the order sent, and never while anything is lent.
    ///
    /// A player's call takes effect exactly once, whatever happens to the host, unless this player
    /// leaves or gets an [`Event::RequestFailed`](crate::Event::RequestFailed) with the id that
    /// this returns. One that the host makes in a hook, an RPC or a host task is part of its tick,
    /// and is kept or lost with that. An `unreliable` call runs at most once, and nobody is told if it
    /// is lost.
    ///
    /// In an `#[input]` step only the host sends it, once, in the name of that step's player.
    #[track_caller]
    pub fn send<T: Migratable>(&mut self, to: Ref<T>, call: Call<T>) -> RequestId {
        let body = self.invocation(to, call).map(RequestBody::Call);
        self.submit("send", body)
    }

    /// Sends an `#[rpc(all)]` to these players alone, as for team chat. Its body runs on the host only
    /// if that is one of them, and what it writes to synced fields is undone everywhere.
    ///
    /// The host passes it on, and its heirs hold it until it arrives. Nobody else is sent it.
    #[track_caller]
    pub fn send_to<T: Migratable>(
        &mut self,
        players: impl IntoIterator<Item = PlayerId>,
        to: Ref<T>,
        call: Call<T>,
    ) -> RequestId {
        let players = Vec::from_iter(BTreeSet::from_iter(players));
        let body = self
            .invocation(to, call)
            .map(|call| RequestBody::CallTo(call, players));
        self.submit("send_to", body)
    }

    fn submit(
        &mut self,
        method: &'static str,
        body: Result<RequestBody, RequestError>,
    ) -> RequestId {
        if self.is_predicting()
            || !self.require(!self.node.has_ended(), method, "the game has ended")
        {
            return self.requests.unqueued_id();
        }
        body.and_then(|body| self.enqueue(body))
            .unwrap_or_else(|error| {
                let request = self.requests.unqueued_id();
                self.world.events.request_failed(request, error);
                request
            })
    }

    fn enqueue(&mut self, body: RequestBody) -> Result<RequestId, RequestError> {
        check_size(body.argument_bytes(), self.limits().max_argument_bytes())?;
        let catalog = self.world.types.catalog();
        let is_unreliable = body
            .call()
            .is_some_and(|call| catalog.is_unreliable(call.ty, call.rpc));
        let is_of_tick = self.caller != Caller::Player && self.is_host();
        let Some(controls) = self.world.controls.as_mut().filter(|_| is_of_tick) else {
            if is_unreliable {
                return Ok(self.requests.push_effect(body));
            }
            return self
                .requests
                .push(body)
                .ok_or(RequestError::TooManyRequests);
        };
        let mut id = controls
            .logic_calls
            .admit(&body)
            .ok_or(RequestError::TooManyRequests)?;
        if let (Caller::Step, Some(open)) = (self.caller, &self.world.objects.predictions.step) {
            (id.request.sender, id.request.process, id.depth) = (open.step.player, open.process, 1);
        }
        self.queue_own_call(id, body);
        Ok(id.request)
    }

    fn queue_own_call(&mut self, id: Cause, body: RequestBody) {
        let owner = body.call().and_then(|call| self.owner(call.object));
        self.world
            .objects
            .hooks
            .push(PendingHook::Call(Box::new(OwnCall { id, body, owner })));
    }

    /// On the host, puts its player's waiting requests ahead of a removal that the same code makes.
    pub(in crate::session) fn queue_own_requests(&mut self) {
        if self.caller == Caller::Player && self.is_host() {
            let requests = self
                .requests
                .take_unprocessed(&mut self.world.replica.session);
            for (request, body) in requests.into_iter().chain(self.requests.take_effects()) {
                self.queue_own_call(Cause::first(request), body);
            }
        }
    }

    /// Tells the game that one of its requests failed, unless it has heard.
    pub(in crate::session) fn report_failure(&mut self, request: RequestId, error: RequestError) {
        if self
            .deliveries
            .handle_failure(request, self.node.now().time)
        {
            self.world.events.request_failed(request, error);
        }
    }

    /// Sends an RPC after a delay, from whoever hosts then. The timer is state: it survives, and
    /// fires once. Its arguments are hidden state. An `#[rpc(owner)]` waits for an owner who is away.
    /// Host only.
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
                controls.timers.set(
                    timer,
                    Timer {
                        due,
                        call,
                        sender: None,
                    },
                    &mut replica.session,
                );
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
        let is_over = self.countdown(delay);
        self.spawn_task(move |task| async move {
            task.until(is_over).await;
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
        check_size(args.size(), self.limits().max_argument_bytes())?;
        if self.world.types.catalog().is_unreliable(ty, rpc) {
            check_size(args.size(), MAX_EFFECT_BYTES)?;
        }
        Ok(Invocation {
            object: to.id(),
            ty,
            rpc,
            args,
            about: call.about,
        })
    }
}

fn check_size(bytes: usize, limit: usize) -> Result<(), RequestError> {
    if bytes > limit {
        return Err(RequestError::BadArguments(format!(
            "they take {bytes} bytes, and the limit is {limit}"
        )));
    }
    Ok(())
}
