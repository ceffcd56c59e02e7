use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_state::{app::StatesPlugin, prelude::*};
use torchpass::Phase;

/// Where the session stands, as a Bevy state. The plugin sets it.
///
/// A migration leaves `Playing` and comes back, so load the game on entering [`InGame`] instead.
/// [`Driver::phase`](torchpass::Driver::phase) has the steps within a migration.
#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SessionPhase {
    /// In no game.
    #[default]
    Offline,
    /// Waiting for the first snapshot.
    Joining,
    /// Hosting, or following a host.
    Playing,
    /// Between two hosts.
    Migrating,
    /// Cut off from the game, and waiting for the others. Say so, and offer to
    /// [`play_on`](torchpass::Driver::play_on).
    Stranded,
}

impl SessionPhase {
    fn of(phase: Phase) -> Self {
        match phase {
            Phase::Joining => Self::Joining,
            Phase::Playing | Phase::HandingOver => Self::Playing,
            Phase::Stranded => Self::Stranded,
            Phase::Ended => Self::Offline,
            _ => Self::Migrating,
        }
    }
}

/// A state that lasts from the first snapshot until the game ends, through every migration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InGame;

impl ComputedStates for InGame {
    type SourceStates = SessionPhase;

    const ALLOW_SAME_STATE_TRANSITIONS: bool = false;

    fn compute(phase: SessionPhase) -> Option<Self> {
        (!matches!(phase, SessionPhase::Offline | SessionPhase::Joining)).then_some(Self)
    }
}

pub(crate) fn add_states(app: &mut App) {
    if !app.is_plugin_added::<StatesPlugin>() {
        app.add_plugins(StatesPlugin);
    }
    app.init_state::<SessionPhase>()
        .add_computed_state::<InGame>();
}

/// Sets the next phase. Says whether that enters [`InGame`].
pub(crate) fn follow(world: &mut World, phase: Phase) -> bool {
    let phase = SessionPhase::of(phase);
    if *world.resource::<State<SessionPhase>>() != phase {
        world.resource_mut::<NextState<SessionPhase>>().set(phase);
    } else {
        world.resource_mut::<NextState<SessionPhase>>().reset();
    }
    InGame::compute(phase).is_some() && !world.contains_resource::<State<InGame>>()
}

pub(crate) fn is_offline(world: &World) -> bool {
    *world.resource::<State<SessionPhase>>() == SessionPhase::Offline
}
