//! The handles through which async game code reaches the game.

use std::{
    fmt,
    future::poll_fn,
    sync::{Arc, Mutex},
    task::{Poll, Waker},
    time::Duration,
};

use super::{
    context::{Context, Job},
    objects::{JobQueue, lock},
};
use crate::{ids::Ref, schema::Migratable};

/// How a task started by [`Context::spawn_task`] reaches the game.
#[derive(Clone)]
pub struct Task(pub(super) JobQueue<Job>);

impl Task {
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

    /// Runs `f` with a context, in this same update.
    pub async fn with<R: Send + 'static>(
        &self,
        f: impl FnOnce(&mut Context<'_>) -> R + Send + 'static,
    ) -> R {
        let mut f = Some(f);
        self.ask(move |cx| f.take().map(|f| f(cx))).await
    }

    /// Waits until `is_met`, which is asked in each update.
    pub async fn until(&self, mut is_met: impl FnMut(&Context<'_>) -> bool + Send + 'static) {
        self.ask(move |cx| is_met(cx).then_some(())).await;
    }

    /// Waits on the shared clock.
    pub async fn sleep(&self, duration: Duration) {
        let is_over = self.with(move |cx| cx.countdown(duration)).await;
        self.until(is_over).await;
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
    pub(super) fn new(target: Ref<T>, jobs: JobQueue<Job>) -> Self {
        Self {
            target,
            task: Task(jobs),
        }
    }

    /// Lends the task's value to `f`, in this same tick.
    pub async fn with<R: Send + 'static>(
        &self,
        f: impl FnOnce(&mut T, &mut Context<'_>) -> R + Send + 'static,
    ) -> R {
        let (target, mut f) = (self.target, Some(f));
        self.task.ask(move |cx| cx.with(target, f.take()?)).await
    }

    /// Waits until `is_met`, which is asked in each tick.
    pub async fn until(&self, mut is_met: impl FnMut(&T, &Context<'_>) -> bool + Send + 'static) {
        let target = self.target;
        self.task
            .until(move |cx| cx.get(target).is_some_and(|this| is_met(this, cx)))
            .await;
    }

    /// Waits on the shared clock. The next host starts this wait afresh; to carry one over, keep a
    /// [`TimeUntil`](crate::TimeUntil) in a synced field and use [`until`](Self::until).
    pub async fn sleep(&self, duration: Duration) {
        self.task.sleep(duration).await;
    }
}

impl<T> fmt::Debug for HostTask<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HostTask({})", self.target.id())
    }
}
