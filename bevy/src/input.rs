//! What the systems of an input's step are written with.

use std::time::Duration;

use bevy_ecs::{prelude::*, schedule::ScheduleLabel};
use torchpass::{Input, Migratable, PlayerId, engine::Runner};

use crate::components::Synced;

/// The schedule that runs once for each input of a player: on their machine at once, and on the host when
/// it arrives. After a misprediction their machine runs it again.
///
/// Its systems read [`Step`], and move the entities that have [`Stepping`]. `Time`'s delta is the step's.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InputStep;

/// Has an entity moved by its owner's steps, ahead of the host. Its `Transform` is then predicted.
///
/// A component with a `#[sync(predicted)]` field or an `#[input]` method does the same.
#[derive(Component, Migratable, Clone, Copy, Debug, Default)]
#[migratable(rename = "bevy::Predicted")]
#[require(Synced)]
pub struct Predicted;

/// While [`InputStep`] runs, it is on the [`Predicted`] entities of the player whose input that is.
#[derive(Component, Clone, Copy, Debug)]
#[component(storage = "SparseSet", clone_behavior = Ignore)]
#[non_exhaustive]
pub struct Stepping;

/// The input that [`InputStep`] is running. The resource is there only meanwhile.
#[derive(Resource, Debug)]
#[non_exhaustive]
pub struct Step<I: Input> {
    /// What the player did.
    pub input: I,
    /// Who.
    pub player: PlayerId,
    /// The time that it stands for, which is the same for the whole game.
    pub dt: Duration,
    /// Whether this machine has run it before. Play sounds and effects only if not.
    pub is_replay: bool,
}

/// Shows or hides one kind of input.
#[derive(Clone, Copy)]
pub(crate) struct StepResource {
    pub(crate) read: fn(&Runner) -> Option<Insertion>,
    pub(crate) remove: fn(&mut World),
}

type Insertion = Box<dyn FnOnce(&mut World)>;

impl StepResource {
    pub(crate) fn of<I: Input>() -> Self {
        Self {
            read: |runner| {
                let (step, input) = (runner.step()?, runner.step_input::<I>()?.clone());
                let step = Step {
                    input,
                    player: step.player,
                    dt: step.dt,
                    is_replay: step.is_replay,
                };
                Some(Box::new(|world| world.insert_resource(step)))
            },
            remove: |world| drop(world.remove_resource::<Step<I>>()),
        }
    }
}
