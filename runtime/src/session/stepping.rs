//! Runs inputs: this player's as they fall due, again after a misprediction, and on the host everyone's.
//!
//! A step is opened, the game's code runs, and it is closed. An engine runs its own systems in between.

use std::{collections::BTreeMap, mem};

use super::{
    context::Caller,
    event::Event,
    objects::{HostControls, OpenStep, Step, World, rewind_reach},
    predictor::Predictor,
    state::Shared,
};
use crate::{
    codec::CodecError,
    ids::{InputNumber, PlayerId},
    input::{DueInput, InputKind, InputQueue},
    rpc::Cause,
    smoothing::Move,
};

/// This player's next input, and whether this machine has run it before.
pub(super) fn poll_own(
    is_leaving: bool,
    mut controls: Option<&mut HostControls>,
    shared: &mut Shared<'_>,
) -> Option<(DueInput, bool)> {
    let (player, is_host) = (shared.node.me(), controls.is_some());
    let cursor = own_cursor(shared);
    with_predictor(
        controls.as_deref_mut(),
        shared,
        |predictor, inputs, world| predictor.review(cursor.unwrap_or_default(), inputs, world),
    );
    let replayed = with_predictor(controls.as_deref_mut(), shared, Predictor::poll_replay);
    let number =
        replayed.or_else(|| make_input(cursor.filter(|_| !is_leaving), controls, shared))?;
    let state = &mut *shared.state;
    let mut record = state.inputs.get(number)?.clone();
    if is_host {
        state
            .replica
            .session
            .edit_cursor(player, |it| it.input = number);
        let is_in_reach =
            |&seen: &_| shared.node.game_time() - seen <= shared.node.settings().max_rewind;
        record.seen = record
            .seen
            .filter(|seen| replayed.is_none() || is_in_reach(seen));
    }
    Some((
        DueInput {
            player,
            input: Some((number, record)),
        },
        replayed.is_some(),
    ))
}

/// The last of this player's inputs that the replica has run. `None` if that has no seat for this program.
fn own_cursor(shared: &Shared<'_>) -> Option<InputNumber> {
    let (session, me) = (&shared.state.replica.session, shared.node.me());
    session
        .is_present_as(me, shared.node.process())
        .then(|| session.cursor(me).input)
}

/// Undoes what a client has predicted, just before it hosts.
pub(super) fn give_way(shared: &mut Shared<'_>) {
    if !shared.types.inputs().is_empty() {
        let cursor = own_cursor(shared).unwrap_or_default();
        with_predictor(None, shared, |predictor, inputs, world| {
            predictor.give_way(cursor, inputs, world)
        });
    }
}

fn with_predictor<R>(
    controls: Option<&mut HostControls>,
    shared: &mut Shared<'_>,
    work: impl FnOnce(&mut Predictor, &InputQueue, &mut World<'_>) -> R,
) -> R {
    let (mut predictor, inputs) = (
        mem::take(&mut shared.state.predictor),
        mem::take(&mut shared.state.inputs),
    );
    let mut cx = shared.context(controls);
    let result = work(&mut predictor, &inputs, &mut cx.world);
    cx.run_pending_hooks();
    cx.world.objects.predictions.is_rolling_back = false;
    (shared.state.predictor, shared.state.inputs) = (predictor, inputs);
    result
}

/// Makes a new input, if one is due and this player may run further ahead of `cursor`.
fn make_input(
    cursor: Option<InputNumber>,
    controls: Option<&mut HostControls>,
    shared: &mut Shared<'_>,
) -> Option<InputNumber> {
    let (now, session) = (shared.node.now().time, &shared.state.replica.session);
    let (step, is_paused) = (session.step(), session.play_clock().is_paused());
    if is_paused
        || !cursor.is_some_and(|it| {
            shared
                .state
                .inputs
                .has_room(it, step, shared.node.settings())
        })
    {
        shared.state.sampler.hold(now);
        // With no steps to carry them, the host's own writes to its objects would not be drawn.
        let world = &mut shared.context(controls).world;
        world.move_own(&world.stepped_by(world.me), Move::Correction);
        return None;
    }
    if !shared.state.sampler.is_due(now, step) {
        return None;
    }
    if controls.is_none() {
        with_predictor(None, shared, Predictor::begin_step);
    }
    let (state, settings) = (&mut *shared.state, shared.node.settings());
    let (drawn, handles) = (state.objects.history.now(), &state.objects.handles);
    let record = state.sampler.take(
        (now, step),
        drawn,
        (handles, &settings.limits),
        |name, error| {
            tracing::warn!("a `{name}` cannot be sent, so its default is used: {error}");
            state.events.push(Event::CallIgnored {
                call: "set_input",
                why: "the input does not serialize, or is over 512 bytes",
            });
        },
    );
    Some(state.inputs.push(record, step, settings))
}

/// Opens a step, and runs its `#[input]` methods. Fails with whose input does not decode, and why.
pub(super) fn open(
    DueInput { player, input }: DueInput,
    is_replay: bool,
    mut controls: Option<&mut HostControls>,
    shared: &mut Shared<'_>,
) -> Result<(), (PlayerId, CodecError)> {
    let (node, state, kinds) = (&*shared.node, &mut *shared.state, shared.types.inputs());
    let (session, objects) = (&state.replica.session, &mut state.objects);
    let (values, seen) = match &input {
        Some((_, record)) => {
            let values = record.unpack(kinds, &objects.handles, &node.settings().limits);
            let is_kept = |&seen: &_| {
                player == node.me() || node.game_time() - seen <= rewind_reach(node.settings())
            };
            (
                values.map_err(|error| (player, error))?,
                record.seen.filter(is_kept),
            )
        }
        None => (InputKind::defaults(kinds), Some(objects.history.now())),
    };
    let open = OpenStep {
        step: Step {
            player,
            dt: session.step(),
            is_replay,
            objects: Vec::new(),
        },
        process: session
            .players
            .get(&player)
            .map_or(node.process(), |entry| entry.process),
        number: input.map(|(number, record)| (number, record.due)),
        values,
        seen,
        born: Vec::new(),
        spawn_counts: BTreeMap::new(),
    };
    match &mut controls {
        Some(controls) => controls.logic_calls.cause = open.id().map(Cause::first),
        None => objects.borrows = Some(Vec::new()),
    }
    objects.predictions.step = Some(open);
    run_methods(player, is_replay, controls, shared);
    Ok(())
}

fn run_methods(
    player: PlayerId,
    is_replay: bool,
    controls: Option<&mut HostControls>,
    shared: &mut Shared<'_>,
) {
    let code = shared.code;
    let mut cx = shared.context(controls);
    cx.caller = Caller::Step;
    let mut objects = cx.world.stepped_by(player);
    open_step(&mut cx.world).step.objects.clone_from(&objects);
    code.run_steps(&mut cx, &objects);

    // What it has made moves at once, so that it is never seen standing.
    let born = mem::take(&mut open_step(&mut cx.world).born);
    if !born.is_empty() {
        objects = cx.world.stepped_by(player);
        open_step(&mut cx.world).step.objects.clone_from(&objects);
        objects.retain(|object| born.contains(object));
        if player == cx.me() && !is_replay {
            cx.world.move_own(&objects, Move::Jump);
        }
        code.run_steps(&mut cx, &objects);
    }
}

fn open_step<'a>(world: &'a mut World<'_>) -> &'a mut OpenStep {
    world
        .objects
        .predictions
        .step
        .as_mut()
        .expect("only a step's own caller closes it")
}

/// Closes the step, if one is open, and returns it.
pub(super) fn close(
    mut controls: Option<&mut HostControls>,
    shared: &mut Shared<'_>,
) -> Option<OpenStep> {
    shared.state.objects.predictions.step.as_ref()?;
    shared.context(controls.as_deref_mut()).run_pending_hooks();
    let open = shared.state.objects.predictions.step.take()?;
    let own = open.number.filter(|_| open.step.player == shared.node.me());
    match (&mut controls, own) {
        (Some(controls), _) => controls.logic_calls.cause = None,
        (None, Some((number, _))) => {
            let borrowed = shared.state.objects.borrows.take().unwrap_or_default();
            with_predictor(None, shared, |predictor, inputs, world| {
                predictor.end_step(number, borrowed, inputs, world)
            });
        }
        (None, None) => unreachable!("a client runs only its own inputs"),
    }
    if let Some((_, due)) = own.filter(|_| !open.step.is_replay) {
        let world = &mut shared.context(controls).world;
        let objects = world.stepped_by(world.me);
        world.move_own(&objects, Move::Step(due + open.step.dt));
        // What an engine's systems have made is first moved by the next step.
        if open.born.iter().any(|it| objects.contains(it)) {
            shared.state.sampler.hurry();
        }
    }
    Some(open)
}
