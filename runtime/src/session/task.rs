//! Async game code, polled inside `update()`.
//!
//! A future cannot borrow the state across an `await`. Instead it leaves a job in its queue, and
//! the job is run with a context between two polls.

use std::{
    collections::BTreeMap,
    fmt,
    future::poll_fn,
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{self, Poll, Waker},
    time::Duration,
};

use super::{Context, methods::StartTask};
use crate::{
    ids::{ObjectId, Ref, TimeUntil},
    replica::TypeIndex,
    schema::Migratable,
};

/// A task that never waits gets this many steps in an update, so that it cannot hang the game.
const MAX_STEPS: usize = 64;

pub(super) type TaskFuture = Pin<Box<dyn Future<Output = ()> + Send>>;

/// Says whether it has finished.
type Job = Box<dyn FnMut(&mut Context<'_>) -> bool + Send>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Default)]
pub(super) struct JobQueue(Arc<Mutex<Vec<Job>>>);

impl JobQueue {
    /// Runs `attempt` now and in each later update, until it gives a value.
    async fn ask<R: Send + 'static>(
        &self,
        mut attempt: impl FnMut(&mut Context<'_>) -> Option<R> + Send + 'static,
    ) -> R {
        let reply = Arc::new(Mutex::new((None, Waker::noop().clone())));
        let asker = Arc::downgrade(&reply);
        lock(&self.0).push(Box::new(move |cx| {
            let Some(reply) = asker.upgrade() else {
                return true;
            };
            let Some(value) = attempt(cx) else {
                return false;
            };
            let (_, waker) =
                std::mem::replace(&mut *lock(&reply), (Some(value), Waker::noop().clone()));
            waker.wake();
            true
        }));
        poll_fn(|poll| {
            let (value, waker) = &mut *lock(&reply);
            waker.clone_from(poll.waker());
            value.take().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }
}

/// How a task started by [`Context::spawn_task`] reaches the game.
#[derive(Clone)]
pub struct Task(JobQueue);

impl Task {
    /// Runs `f` with a context, in this same update.
    pub async fn with<R: Send + 'static>(
        &self,
        f: impl FnOnce(&mut Context<'_>) -> R + Send + 'static,
    ) -> R {
        let mut f = Some(f);
        self.0.ask(move |cx| f.take().map(|f| f(cx))).await
    }

    /// Waits until `is_met`, which is asked in each update.
    pub async fn until(&self, mut is_met: impl FnMut(&Context<'_>) -> bool + Send + 'static) {
        self.0.ask(move |cx| is_met(cx).then_some(())).await;
    }

    /// Waits on the shared clock.
    pub async fn sleep(&self, duration: Duration) {
        let due = self
            .with(move |cx| TimeUntil::after(cx.now(), duration))
            .await;
        self.until(move |cx| due.is_due(cx.now())).await;
    }
}

impl fmt::Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Task")
    }
}

/// How a `#[host_task]` reaches its value and the game.
///
/// The task runs on whoever hosts, and is polled each tick. It is dropped with the role or with its
/// component, and starts from the top on the next host, so keep its progress in synced fields.
pub struct HostTask<T> {
    target: Ref<T>,
    task: Task,
}

impl<T: Migratable> HostTask<T> {
    pub(super) fn new(target: Ref<T>, job_queue: JobQueue) -> Self {
        Self {
            target,
            task: Task(job_queue),
        }
    }

    /// Lends the task's value to `f`, in this same tick.
    pub async fn with<R: Send + 'static>(
        &self,
        f: impl FnOnce(&mut T, &mut Context<'_>) -> R + Send + 'static,
    ) -> R {
        let (target, mut f) = (self.target, Some(f));
        self.task.0.ask(move |cx| cx.with(target, f.take()?)).await
    }

    /// Waits until `is_met`, which is asked in each tick.
    pub async fn until(&self, mut is_met: impl FnMut(&T, &Context<'_>) -> bool + Send + 'static) {
        let target = self.target;
        self.task
            .until(move |cx| cx.get(target).is_some_and(|this| is_met(this, cx)))
            .await;
    }

    /// Waits on the shared clock. The next host starts this wait afresh; to carry one over, keep a
    /// [`TimeUntil`] in a synced field and use [`until`](Self::until).
    pub async fn sleep(&self, duration: Duration) {
        self.task.sleep(duration).await;
    }
}

impl<T> fmt::Debug for HostTask<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HostTask({})", self.target.id())
    }
}

struct Running {
    future: TaskFuture,
    job_queue: JobQueue,
}

impl Running {
    fn start(start: impl FnOnce(JobQueue) -> TaskFuture) -> Self {
        let job_queue = JobQueue::default();
        Self {
            future: start(job_queue.clone()),
            job_queue,
        }
    }

    /// Says whether the task goes on.
    fn advance(&mut self, cx: &mut Context<'_>) -> bool {
        for _ in 0..MAX_STEPS {
            if self
                .future
                .as_mut()
                .poll(&mut task::Context::from_waker(Waker::noop()))
                .is_ready()
            {
                return false;
            }
            let mut jobs = std::mem::take(&mut *lock(&self.job_queue.0));
            let waiting = jobs.len();
            jobs.retain_mut(|job| !job(cx));
            let progressed = jobs.len() < waiting;
            lock(&self.job_queue.0).append(&mut jobs);
            if !progressed {
                break;
            }
        }
        true
    }
}

#[derive(Default)]
pub(super) struct Tasks {
    local: Vec<Running>,
    for_host: BTreeMap<(TypeIndex, ObjectId), Vec<Running>>,
}

impl Tasks {
    pub(super) fn start_local(&mut self, start: impl FnOnce(Task) -> TaskFuture) {
        self.local
            .push(Running::start(|job_queue| start(Task(job_queue))));
    }

    pub(super) fn start_for_host(&mut self, ty: TypeIndex, object: ObjectId, starts: &[StartTask]) {
        if !starts.is_empty() {
            let start = |start: &StartTask| Running::start(|job_queue| start(object, job_queue));
            self.for_host
                .insert((ty, object), starts.iter().map(start).collect());
        }
    }

    pub(super) fn drop_host_tasks(&mut self) {
        self.for_host.clear();
    }
}

impl Context<'_> {
    pub(super) fn poll_local_tasks(&mut self) {
        let mut tasks = std::mem::take(&mut self.core.tasks.local);
        tasks.retain_mut(|task| task.advance(self));
        tasks.append(&mut self.core.tasks.local);
        self.core.tasks.local = tasks;
    }

    pub(super) fn poll_host_tasks(&mut self) {
        let mut all = std::mem::take(&mut self.core.tasks.for_host);
        all.retain(|&(ty, object), tasks| {
            let mut cx = self.scoped(object, self.me());
            tasks.retain_mut(|task| cx.store.get(ty, object).is_some() && task.advance(&mut cx));
            !tasks.is_empty()
        });
        all.append(&mut self.core.tasks.for_host);
        self.core.tasks.for_host = all;
    }
}
