//! Futures that are polled inside `update()`.
//!
//! A future cannot borrow the state across an `await`. Instead it leaves a job in its queue, and
//! the job is run between two polls.

use std::{
    mem,
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{self, Waker},
};

/// A task that never waits gets this many steps in an update, so that it cannot hang the game.
const MAX_STEPS: usize = 64;

pub(crate) type TaskFuture = Pin<Box<dyn Future<Output = ()> + Send>>;
pub(crate) type JobQueue<J> = Arc<Mutex<Vec<J>>>;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct RunningTask<J> {
    future: TaskFuture,
    jobs: JobQueue<J>,
}

impl<J> RunningTask<J> {
    pub(crate) fn start(start: impl FnOnce(JobQueue<J>) -> TaskFuture) -> Self {
        let jobs = JobQueue::default();
        Self {
            future: start(jobs.clone()),
            jobs,
        }
    }

    /// Says whether the task goes on. `run` says whether a job has finished.
    pub(crate) fn advance(&mut self, mut run: impl FnMut(&mut J) -> bool) -> bool {
        let poller = &mut task::Context::from_waker(Waker::noop());
        for _ in 0..MAX_STEPS {
            if self.future.as_mut().poll(poller).is_ready() {
                return false;
            }
            let mut jobs = mem::take(&mut *lock(&self.jobs));
            let waiting = jobs.len();
            jobs.retain_mut(|job| !run(job));
            let progressed = jobs.len() < waiting;
            lock(&self.jobs).append(&mut jobs);
            if !progressed {
                break;
            }
        }
        true
    }
}
