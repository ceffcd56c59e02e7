use bevy_app::{
    App, First, FixedFirst, FixedLast, Last, MainScheduleOrder, Plugin, PostUpdate, PreUpdate,
    RunFixedMainLoop, RunFixedMainLoopSystems,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*, schedule::ScheduleLabel};
use bevy_state::state::{StateTransition, StateTransitionSystems};
use bevy_time::Time;
use bevy_transform::{
    TransformSystems,
    components::Transform,
    systems::{propagate_parent_transforms, sync_simple_transforms},
};
use torchpass::{Game, Migratable};

use crate::{
    app::SyncAppExt,
    bridge::{self, OpenTick},
    components::{LeftView, Placed, Synced},
    hosting::{Backlog, HiddenBacklog, HostSystems, Hosting},
    mirror::Parent,
    parking,
    queue::QueuedCommandsCell,
    registry::Registry,
    smoothing::{self, Displaced},
    state,
    synced_state::{PublishStates, SyncedStates},
    time::Shared,
    views::{ActiveViewers, ViewGroup, Viewer},
};

/// Adds torchpass to an app. Add it after `DefaultPlugins` or `StatesPlugin`, if you use them.
///
/// By default it syncs the `Transform` of each [`Synced`](crate::Synced) entity, its `Disabled`, and its
/// `ChildOf` when the parent is synced too.
#[derive(Clone, Debug)]
#[must_use]
pub struct TorchpassPlugin {
    name: String,
    version: String,
    transforms: Transforms,
    transform_precision: Option<f64>,
    syncs_hierarchy: bool,
    smooths_transforms: bool,
    has_views: bool,
}

/// Any coarser, and Bevy would find that a rotation is not of unit length.
const ROTATION_PRECISION: f64 = 1.0 / 16384.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Transforms {
    Local,
    HostWritten,
    OwnerWritten,
}

impl TorchpassPlugin {
    /// Players whose name, version or synced types differ cannot play together.
    pub fn new(name: impl Into<String>, version: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            version: version.into(),
            transforms: Transforms::HostWritten,
            transform_precision: None,
            syncs_hierarchy: true,
            smooths_transforms: false,
            has_views: false,
        }
    }

    /// Lets an entity's owner write its `Transform`, as with `#[sync(owner)]`. Otherwise only the
    /// host does.
    pub fn owners_move_transforms(mut self) -> Self {
        self.transforms = Transforms::OwnerWritten;
        self
    }

    /// Sends each `Transform`'s translation in whole multiples of `precision`, in far fewer bits, as
    /// `#[sync(precision = ..)]` does. Its rotation is then kept to a hundredth of a degree.
    pub fn transform_precision(mut self, precision: f64) -> Self {
        self.transform_precision = Some(precision);
        self
    }

    /// Draws each synced entity, and all below it, where it is [`Seen`](crate::Seen): between two ticks, or on
    /// the way to where this player's steps have put it. Its `Transform` stays as it is simulated.
    pub fn smooth_transforms(mut self) -> Self {
        self.smooths_transforms = true;
        self
    }

    /// Lets the game send each player a part of the world, with [`Viewer`], [`ViewGroup`] and
    /// [`is_visible_to`](torchpass::MigratableHooks::is_visible_to).
    pub fn with_views(mut self) -> Self {
        self.has_views = true;
        self
    }

    /// Leaves `Transform` to each machine, for a game that syncs positions in its own way.
    pub fn without_transforms(mut self) -> Self {
        self.transforms = Transforms::Local;
        self
    }

    /// Leaves `ChildOf` to each machine.
    pub fn without_hierarchy(mut self) -> Self {
        self.syncs_hierarchy = false;
        self
    }
}

/// The plugin's steps in each frame. Synced state changes under the game only in the first three.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SessionSystems {
    /// In `PreUpdate`: applies what has arrived, and follows a change of host.
    Receive,
    /// After the state transitions and before `FixedUpdate`: runs [`InputStep`](crate::InputStep) for each input
    /// that is due. Then, if a tick is due, the host runs its RPCs, timers and hooks.
    Simulate,
    /// In `PostUpdate`, before transforms propagate: the host sends that tick, with all that the frame's
    /// systems did, and a client sends its writes and calls.
    Send,
    /// At the end of transform propagation, with [`smooth_transforms`](TorchpassPlugin::smooth_transforms): writes
    /// what is seen into `GlobalTransform`, until the frame has been drawn. A run condition turns it off.
    Smooth,
}

/// After `Last`, so that no `AppExit` comes too late to be seen.
#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct AfterLast;

/// The mirror of `Disabled`.
#[derive(Component, Migratable, Default)]
#[migratable(rename = "bevy::Disabled")]
struct Asleep;

impl Plugin for TorchpassPlugin {
    fn build(&self, app: &mut App) {
        Registry::add_anchor(app);
        if self.has_views {
            add_views(app);
        } else {
            app.sync_resource::<Backlog>();
        }
        app.sync_as(|_: &Disabled, _: &mut Asleep| (), |_, _| Disabled);
        if self.transforms != Transforms::Local {
            app.sync_component::<Transform>();
        }
        if self.syncs_hierarchy {
            Registry::add_relationship::<ChildOf, Parent>(app);
        }
        let mut game = Game::new(&self.name, &self.version);
        if self.transforms != Transforms::Local {
            game = game.predicted::<Transform>();
            if self.smooths_transforms {
                game = game.smooth::<Transform>();
                add_smoothing(app);
            }
        }
        if self.transforms == Transforms::OwnerWritten {
            game = game.owner_written::<Transform>();
        }
        if let Some(precision) = self
            .transform_precision
            .filter(|_| self.transforms != Transforms::Local)
        {
            game = game
                .precision::<Transform>("translation", precision)
                .precision::<Transform>("rotation", ROTATION_PRECISION);
        }
        Registry::of(app).set_game(game);

        state::add_states(app);
        app.init_resource::<bridge::BridgeSlot>()
            .init_resource::<QueuedCommandsCell>()
            .init_resource::<OpenTick>()
            .init_resource::<Hosting>()
            .init_resource::<SyncedStates>()
            .init_resource::<Time<Shared>>();
        if app.world().contains_resource::<AppTypeRegistry>() {
            app.register_type::<Synced>().register_type::<Placed>();
        }
        HostSystems::watch(app.world_mut());
        add_steps(app);
    }
}

fn add_views(app: &mut App) {
    app.sync_resource::<HiddenBacklog>()
        .sync_resource::<ActiveViewers>()
        .sync_component::<Viewer>()
        .sync_component::<ViewGroup>()
        .add_message::<LeftView>()
        .add_observer(parking::park_late_child);
    if app.world().contains_resource::<AppTypeRegistry>() {
        app.register_type::<Viewer>().register_type::<ViewGroup>();
    }
}

fn add_smoothing(app: &mut App) {
    let smooth = SessionSystems::Smooth
        .in_set(TransformSystems::Propagate)
        .after(propagate_parent_transforms)
        .after(sync_simple_transforms);
    app.init_resource::<Displaced>()
        .configure_sets(PostUpdate, smooth)
        .add_systems(First, smoothing::put_back)
        .add_systems(
            PostUpdate,
            (
                smoothing::teleport_reparented.before(SessionSystems::Send),
                smoothing::draw.in_set(SessionSystems::Smooth),
            ),
        );
}

fn add_steps(app: &mut App) {
    use SessionSystems::{Receive, Send, Simulate};

    app.configure_sets(
        RunFixedMainLoop,
        Simulate.in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop),
    )
    .configure_sets(PostUpdate, Send.before(TransformSystems::Propagate))
    .configure_sets(
        StateTransition,
        PublishStates.after(StateTransitionSystems::EnterSchedules),
    )
    .add_systems(PreUpdate, bridge::receive.in_set(Receive))
    .add_systems(
        StateTransition,
        (
            bridge::begin_transition.before(StateTransitionSystems::DependentTransitions),
            bridge::end_transition.after(PublishStates),
        ),
    )
    .add_systems(RunFixedMainLoop, bridge::simulate.in_set(Simulate))
    .add_systems(FixedFirst, Shared::begin_fixed_step)
    .add_systems(
        RunFixedMainLoop,
        Shared::end_fixed_steps.in_set(RunFixedMainLoopSystems::AfterFixedMainLoop),
    )
    .add_systems(FixedLast, OpenTick::note_fixed_step)
    .add_systems(PostUpdate, bridge::send.in_set(Send))
    .add_systems(AfterLast, bridge::leave_on_exit);
    let mut order = app.world_mut().resource_mut::<MainScheduleOrder>();
    order.insert_after(Last, AfterLast);
}
