//! Session commands, while they wait for the plugin's next step.

use std::sync::{Mutex, PoisonError};

use bevy_ecs::prelude::*;
use torchpass::{Config, Context, engine::Start};

pub(crate) type Job = Box<dyn FnOnce(&mut Context<'_>) + Send>;

pub(crate) enum QueuedCall {
    /// This player's.
    Player(Job),
    /// Part of the host's tick. It sends a message of the named type.
    Host(&'static str, Job),
}

/// What commands have asked for since the last step. They share one run of the driver.
#[derive(Default)]
pub(crate) struct QueuedCommands {
    calls: Vec<QueuedCall>,
    next_game: Option<NextGame>,
}

struct NextGame {
    start: Start,
    config: Config,
    calls: Vec<QueuedCall>,
}

#[derive(Resource, Default)]
pub(crate) struct QueuedCommandsCell(Mutex<QueuedCommands>);

impl QueuedCommands {
    pub(crate) fn of(world: &mut World) -> &mut Self {
        let cell = world.get_resource_mut::<QueuedCommandsCell>();
        let cell = cell
            .expect("the app has no `TorchpassPlugin`: add it")
            .into_inner();
        cell.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn start(&mut self, start: Start, config: Config) {
        self.next_game = Some(NextGame {
            start,
            config,
            calls: Vec::new(),
        });
    }

    /// A call that follows a start is for that game.
    pub(crate) fn call(&mut self, call: QueuedCall) {
        self.next_game
            .as_mut()
            .map_or(&mut self.calls, |next| &mut next.calls)
            .push(call);
    }

    /// The calls for the game under way.
    pub(crate) fn take_calls(&mut self) -> Vec<QueuedCall> {
        std::mem::take(&mut self.calls)
    }

    pub(crate) fn has_calls(&self) -> bool {
        !self.calls.is_empty()
    }

    pub(crate) fn has_start(&self) -> bool {
        self.next_game.is_some()
    }

    /// Moves on to the next game, whose calls are then the ones to take.
    pub(crate) fn take_start(&mut self) -> Option<(Start, Config)> {
        let next = self.next_game.take()?;
        self.calls = next.calls;
        Some((next.start, next.config))
    }
}
