//! The `#[host_task]`s of one term.

use std::collections::BTreeMap;

use crate::{
    ids::ObjectId,
    replica::TypeIndex,
    session::{
        context::Job,
        objects::{HostControls, RunningTask},
        state::Shared,
    },
};

#[derive(Default)]
pub(super) struct HostTasks(BTreeMap<(TypeIndex, ObjectId), Vec<RunningTask<Job>>>);

impl HostTasks {
    pub(super) fn poll(&mut self, shared: &mut Shared<'_>, controls: &mut HostControls) {
        for (ty, object) in controls.new_tasks.drain(..) {
            let starts = shared.code.host_tasks(ty).iter();
            let tasks = starts.map(|start| RunningTask::start(|jobs| start(object, jobs)));
            self.0.insert((ty, object), tasks.collect());
        }
        let mut cx = shared.context(Some(controls));
        self.0.retain(|&(ty, object), tasks| {
            let mut cx = cx.scoped(object, cx.me());
            tasks.retain_mut(|task| {
                cx.world.store.get(ty, object).is_some() && task.advance(|job| job(&mut cx))
            });
            !tasks.is_empty()
        });
    }
}
