//! Finds the host-only systems of the main loop, and reads and sets when each last ran.

use std::{collections::BTreeSet, iter};

use bevy_app::prelude::*;
use bevy_ecs::{
    change_detection::Tick,
    prelude::*,
    schedule::{
        ConditionWithAccess, FlattenedDependencies, InternedScheduleLabel, NodeId,
        ScheduleBuildError, ScheduleBuildPass, ScheduleGraph, ScheduleLabel, SystemKey,
        SystemSetKey, graph::DiGraph,
    },
};
use bevy_platform::hash::FixedHasher;
use indexmap::IndexSet;

use super::Hosting;

#[derive(Resource)]
pub(crate) struct HostSystems(Vec<Watched>);

struct Watched {
    label: InternedScheduleLabel,
    /// The same on every machine.
    name: String,
    /// In the order in which they were added. `None` until the schedule is built.
    systems: Option<Vec<SystemKey>>,
    /// To be given to them at the next build.
    resume: Option<Resume>,
}

/// When a schedule's host-only systems are to have last run.
pub(super) struct Resume {
    pub(super) each: Vec<Tick>,
    /// For all of them, if the last host had another number of systems.
    pub(super) otherwise: Tick,
}

impl HostSystems {
    pub(crate) fn watch(world: &mut World) {
        let labels = [
            First.intern(),
            PreUpdate.intern(),
            FixedFirst.intern(),
            FixedPreUpdate.intern(),
            FixedUpdate.intern(),
            FixedPostUpdate.intern(),
            FixedLast.intern(),
            Update.intern(),
            PostUpdate.intern(),
            Last.intern(),
        ];
        let mut schedules = world.resource_mut::<Schedules>();
        for (place, label) in labels.into_iter().enumerate() {
            schedules.entry(label).add_build_pass(Pass(place));
        }
        let watched = labels.map(|label| Watched {
            label,
            name: format!("{label:?}"),
            systems: None,
            resume: None,
        });
        world.insert_resource(Self(watched.into()));
    }

    pub(crate) fn are_none(world: &World) -> bool {
        let watched = &world.resource::<Self>().0;
        watched
            .iter()
            .all(|it| it.systems.as_ref().is_none_or(Vec::is_empty))
    }

    /// When each last ran, by schedule. A schedule that is running is left out.
    pub(super) fn last_runs(world: &World) -> Vec<(&str, Vec<Tick>)> {
        let schedules = world.resource::<Schedules>();
        let runs = world.resource::<Self>().0.iter().filter_map(|watched| {
            let keys = watched.systems.as_ref().filter(|keys| !keys.is_empty())?;
            if let Some(resume) = &watched.resume {
                return Some((&*watched.name, resume.ticks(keys.len())));
            }
            let mut ticks = vec![Tick::default(); keys.len()];
            for (key, system) in schedules.get(watched.label)?.systems().ok()? {
                if let Ok(place) = keys.binary_search(&key) {
                    ticks[place] = system.get_last_run();
                }
            }
            Some((&*watched.name, ticks))
        });
        runs.collect()
    }

    /// Says when the systems of each schedule, by name, are to have last run.
    pub(super) fn resume(world: &mut World, resume: impl Fn(&str) -> Resume) {
        for watched in &mut world.resource_mut::<Self>().0 {
            let may_have_some = watched.systems.as_ref().is_none_or(|keys| !keys.is_empty());
            watched.resume = may_have_some.then(|| resume(&watched.name));
        }
    }

    /// Has Bevy build the schedules again, which is the only time that their systems can be changed.
    /// None of them may be running.
    pub(crate) fn rebuild(world: &mut World) {
        #[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
        struct Resumed;

        let watched = world.resource::<Self>().0.iter();
        for label in Vec::from_iter(watched.filter(|it| it.resume.is_some()).map(|it| it.label)) {
            if let Some(schedule) = world.resource_mut::<Schedules>().get_mut(label) {
                schedule.configure_sets(Resumed);
            }
        }
    }
}

impl Resume {
    fn ticks(&self, count: usize) -> Vec<Tick> {
        if self.each.len() == count {
            self.each.clone()
        } else {
            vec![self.otherwise; count]
        }
    }
}

/// With its schedule's place among the watched.
#[derive(Debug)]
struct Pass(usize);

impl ScheduleBuildPass for Pass {
    type EdgeOptions = ();

    fn add_dependency(&mut self, _: NodeId, _: NodeId, _: Option<&()>) {}

    fn collapse_set(
        &mut self,
        _: SystemSetKey,
        _: &IndexSet<SystemKey, FixedHasher>,
        _: &DiGraph<NodeId>,
    ) -> impl Iterator<Item = (NodeId, NodeId)> {
        iter::empty()
    }

    fn build(
        &mut self,
        world: &mut World,
        graph: &mut ScheduleGraph,
        _: FlattenedDependencies<'_>,
    ) -> Result<(), ScheduleBuildError> {
        let keys = host_only(world, graph);
        let watched = &mut world.resource_mut::<HostSystems>().0[self.0];
        let ticks = watched.resume.take().map(|resume| resume.ticks(keys.len()));
        for (&key, tick) in keys.iter().zip(ticks.into_iter().flatten()) {
            if let Some(system) = graph.systems.get_mut(key) {
                system.set_last_run(tick);
            }
        }
        watched.systems = Some(keys);
        Ok(())
    }
}

/// The systems with a condition that reads [`Hosting`], or in a set that has one.
fn host_only(world: &mut World, graph: &ScheduleGraph) -> Vec<SystemKey> {
    let hosting = world.register_component::<Hosting>();
    let asks = |conditions: &[ConditionWithAccess]| {
        let mut accesses = conditions.iter().map(|it| it.access.combined_access());
        accesses.any(|access| access.has_read(hosting) && !access.has_read_all())
    };
    let systems = graph
        .systems
        .iter()
        .filter(|it| asks(it.2))
        .map(|it| NodeId::System(it.0));
    let sets = graph
        .system_sets
        .iter()
        .filter(|it| asks(it.2))
        .map(|it| NodeId::Set(it.0));
    let (mut pending, mut keys) = (Vec::from_iter(systems.chain(sets)), BTreeSet::new());
    while let Some(node) = pending.pop() {
        keys.extend(node.as_system());
        pending.extend(graph.hierarchy().graph().neighbors(node));
    }
    Vec::from_iter(keys)
}
