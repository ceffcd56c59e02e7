//! One run: collect, work and settle.

use bevy_ecs::prelude::*;
use torchpass::{
    Event as SessionEvent,
    engine::{Runner, Store},
};

use super::{
    collect::Collector,
    quitting::leave_if_quitting,
    settle::{Outcome, settle},
    slot::Bridge,
    store::WorldStore,
};
use crate::{
    mirror::Whose,
    queue::{QueuedCall, QueuedCommands},
    removals::Removals,
    session::{Running, Session, View},
    views::{publish_groups, publish_viewers},
    warnings::{Mistake, Warnings},
};

/// How much of what the game has done a host looks for. A client always looks at its own entities.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    /// What was added and removed, whose cost follows the change.
    Structure,
    /// Changed values too, which visits every synced component.
    Everything,
    /// The same, for a tick or a save. So the session is told who sees what.
    Outgoing,
}

/// Runs `work`, unless there is no game or the plugin is at work already. The events that it lists are
/// triggered once the world has settled.
pub(crate) fn run<R>(
    world: &mut World,
    reading: Reading,
    work: impl FnOnce(&mut Runner, &mut dyn Store, &mut Vec<SessionEvent>) -> R,
) -> Option<R> {
    let mut events = Vec::new();
    let (result, outcome) = Bridge::scope(world, |world, bridge| {
        #[cfg(feature = "asset")]
        let _assets = crate::asset::ServerLoan::new(world);
        let began = world.increment_change_tick();
        let plan = bridge.prepare(world, reading)?;
        let mut running = world.resource_mut::<Session>().lend();
        bridge.collect(world, &mut running, plan);
        if plan.is_host && (reading == Reading::Outgoing || running.copy.is_some()) {
            bridge.publish_views(world, &mut running);
        }
        let (result, view) = bridge.with_store(world, &mut running, |runner, store| {
            let result = work(runner, store, &mut events);
            (result, runner.context(store).map(|cx| View::of(&cx)))
        });
        let outcome = bridge.conclude(world, &mut running, &events);
        if !plan.is_host
            && events
                .iter()
                .rev()
                .any(|it| matches!(it, SessionEvent::Ticked { .. }))
        {
            bridge.before_last_tick = began;
        }
        world.resource_mut::<Session>().take_back(running, view);
        // The session knows of its own writes, but not of what the game does from here on.
        world.increment_change_tick();
        Some((result, outcome))
    })??;
    settle(world, outcome);
    for event in events {
        world.trigger(event);
        world.flush();
    }
    Some(result)
}

/// What one run collects.
#[derive(Clone, Copy)]
struct Plan {
    is_host: bool,
    is_leaving: bool,
    is_in_game: bool,
    /// False while the world may be part way through a teardown, or the plugin's own settling.
    is_steady: bool,
    whose: Option<Whose>,
}

impl Bridge {
    /// Adds the plugin's own components. That may fire observers, so the session is still at home.
    fn prepare(&mut self, world: &mut World, reading: Reading) -> Option<Plan> {
        leave_if_quitting(world);
        let session = world.get_resource::<Session>()?;
        let (is_host, is_leaving) = session.ask(|it| (it.is_host(), it.is_leaving()));
        self.tables.warnings.is_in_step = session.ask(|it| it.step().is_some());
        let is_in_game = session.host().is_some() && !session.has_withdrawn();
        // `leave` may yet be called in this transition, and then none of it must count.
        let may_quit = self.is_in_transition && (is_leaving || self.collector.has_removals(world));
        let is_steady = is_in_game && !may_quit && !self.is_settling;
        let reads_values = !is_host || is_leaving || reading != Reading::Structure;
        let whose = reads_values.then_some(Whose::of(is_host));
        let key = world.event_key::<SessionEvent>();
        self.tables.is_observed =
            key.is_some_and(|key| world.observers().try_get_observers(key).is_some());
        if is_steady {
            let tables = &mut self.tables;
            Collector::restore_markers(world, tables, is_host);
            for (_, storage) in &mut tables.storages {
                storage.refresh(world, Whose::of(is_host), &mut tables.warnings);
            }
        }
        Some(Plan {
            is_host,
            is_leaving,
            is_in_game,
            is_steady,
            whose,
        })
    }

    fn collect(&mut self, world: &mut World, running: &mut Running, plan: Plan) {
        let Running { runner, copy } = running;
        let store = &mut WorldStore {
            world,
            tables: &mut self.tables,
        };
        if plan.is_in_game {
            self.collector.take_removals(store, runner, plan.is_steady);
        } else {
            *store.world.resource_mut() = Removals::default();
        }
        if plan.is_steady {
            self.has_delivered = false;
            self.collector.look(store, plan.is_host, plan.whose);
            self.collector.adopt(store, runner, &self.templates);
        }
        if plan.is_leaving && copy.is_none() {
            *copy = Some(runner.withdraw(plan.is_steady.then_some(store)));
        }

        let mut warnings = std::mem::take(&mut self.tables.warnings);
        let calls = match plan.is_in_game || running.copy.is_some() {
            true => QueuedCommands::of(world).take_calls(),
            false => Vec::new(),
        };
        self.with_store(world, running, |runner, store| {
            for call in calls {
                run_call(call, runner, store, &mut warnings);
            }
        });
        self.tables.warnings = warnings;
        // After the calls, so that one which was sent before a despawn finds its target.
        if plan.is_steady && !plan.is_leaving {
            let store = &mut WorldStore {
                world,
                tables: &mut self.tables,
            };
            self.collector.apply_edits(store, &mut running.runner);
        }
    }

    /// Comes after all else that goes into the tick, so that nothing is sent before it has its group.
    fn publish_views(&mut self, world: &mut World, running: &mut Running) {
        if !self.tables.has_views() {
            if running.runner.has_views() {
                self.tables.has_undeclared_views = true;
                let (warnings, fix) = (&mut self.tables.warnings, "TorchpassPlugin::with_views");
                warnings.warn(Mistake::ViewsUndeclared, "", fix);
            }
            return;
        }
        self.with_store(world, running, |runner, store| runner.flush(store));
        let regrouped = std::mem::take(&mut self.tables.regrouped);
        self.with_store(world, running, |runner, store| {
            if let Some(mut cx) = runner.context(store) {
                publish_groups(&mut cx, regrouped);
                publish_viewers(&mut cx);
            }
        });
    }

    fn with_store<R>(
        &mut self,
        world: &mut World,
        Running { runner, copy }: &mut Running,
        work: impl FnOnce(&mut Runner, &mut dyn Store) -> R,
    ) -> R {
        match copy {
            Some(copy) => work(runner, &mut **copy),
            None => work(
                runner,
                &mut WorldStore {
                    world,
                    tables: &mut self.tables,
                },
            ),
        }
    }

    /// Asks the session all that settling needs to know.
    fn conclude(
        &mut self,
        world: &mut World,
        running: &mut Running,
        events: &[SessionEvent],
    ) -> Outcome {
        let Running { runner, copy } = running;
        let mut outcome = Outcome {
            me: runner.me(),
            phase: runner.phase(),
            is_host: runner.is_host() && copy.is_none(),
            visit: None,
        };
        let entities = &mut self.tables.entities;
        for event in events {
            if let SessionEvent::OwnerChanged { object, .. } = *event
                && let Some(entity) = entities.entity(object)
            {
                entities.expect_delivery(entity);
            }
        }
        if !runner.is_host() {
            self.tables.regrouped.clear();
            // What the level has placed out of view never had a row to lose.
            let shrunk = entities.shrunk.iter().filter_map(|&it| entities.object(it));
            let beyond = shrunk.filter(|&it| it.is_placed() && runner.is_beyond_view(it));
            entities.left_view.extend(Vec::from_iter(beyond));
        }
        let pending = entities.pending().to_vec();
        let store = &mut WorldStore {
            world,
            tables: &mut self.tables,
        };
        if let Some(cx) = runner.context(store).filter(|_| copy.is_none()) {
            self.owners.clear();
            let owner = |(object, entity)| Some((entity, cx.owner(object)?));
            self.owners.extend(pending.into_iter().filter_map(owner));
            let has_level = !(self.templates.is_empty() && self.collector.placed.is_empty());
            outcome.visit = has_level.then(|| cx.placed::<()>("").id());
        }
        outcome
    }
}

fn run_call(call: QueuedCall, runner: &mut Runner, store: &mut dyn Store, warnings: &mut Warnings) {
    match call {
        QueuedCall::Player(job) => _ = runner.context(store).map(|mut cx| job(&mut cx)),
        QueuedCall::Host(name, job) => {
            if runner.as_logic(store, job).is_none() {
                warnings.warn(Mistake::SentByClient, name, "players");
            }
        }
    }
}
