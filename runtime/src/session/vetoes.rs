//! Works out who sees what, with the game's own word on it.

use std::{any::Any, mem};

use super::{context::Context, dispatch::Dispatcher, objects::HookKind};
use crate::{
    ids::{ObjectId, PlayerId},
    interest::{Passing, Veto},
    replica::{Filter, TypeIndex},
};

/// When a host looks at its world.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occasion {
    /// As the last host left it, so that it is known who saw what goes in the term's first tick.
    Takeover,
    Tick,
}

/// Call it once all is captured. In a game with no view, group or veto it does nothing.
pub(super) fn survey(occasion: Occasion, code: &Dispatcher, cx: &mut Context<'_>) {
    let vetoing = Vec::from_iter(
        cx.world
            .types
            .indices()
            .filter(|&ty| has_veto(ty, code, cx)),
    );
    let session = &mut cx.world.replica.session;
    if !vetoing.is_empty() {
        session.raise_filter(Filter::Objects);
    }
    let Some(controls) = cx
        .world
        .controls
        .as_mut()
        .filter(|_| session.filter().is_some())
    else {
        return;
    };
    let mut interest = mem::take(&mut controls.interest);
    let (replica, is_first) = (&mut *cx.world.replica, !interest.has_surveyed());
    interest.begin_survey(
        if occasion == Occasion::Tick {
            replica.open_tick()
        } else {
            replica.tick()
        },
        replica,
    );
    if is_first && occasion == Occasion::Tick {
        interest.witness_earlier_removals(replica);
    }
    for player in Vec::from_iter(cx.session().present().map(|(player, _)| player)) {
        let lens = interest.lens(player, cx.session());
        let mut allows = |object| {
            vetoing
                .iter()
                .all(|&ty| allows((ty, object), player, code, cx))
        };
        interest.survey(
            player,
            lens,
            occasion == Occasion::Takeover,
            (!vetoing.is_empty()).then_some(&mut allows as Veto<'_>),
        );
    }
    interest.end_survey(cx.world.replica);
    if let Some(controls) = &mut cx.world.controls {
        controls.interest = interest;
    }
}

fn allows(
    (ty, object): (TypeIndex, ObjectId),
    player: PlayerId,
    code: &Dispatcher,
    cx: &mut Context<'_>,
) -> bool {
    let cx = cx.scoped(object, cx.me());
    cx.world
        .store
        .get(ty, object)
        .is_none_or(|value| code.is_visible((ty, value), player, &cx))
}

/// Whether a type overrides `is_visible_to`, and has a value to be asked. A default body reports itself when it first runs.
fn has_veto(ty: TypeIndex, code: &Dispatcher, cx: &mut Context<'_>) -> bool {
    if !cx.world.objects.hooks.may_have(ty, HookKind::Veto) {
        return false;
    }
    let Some((_, object)) = cx
        .world
        .replica
        .table(ty)
        .rows()
        .find(|(_, object)| !object.is_always_seen())
    else {
        return false;
    };
    if !cx.world.objects.hooks.has_own_veto(ty) {
        allows((ty, object), cx.me(), code, cx);
        cx.world
            .objects
            .hooks
            .settle_veto(ty, cx.world.types.get(ty).id);
    }
    cx.world.objects.hooks.has_own_veto(ty)
}

/// On the host, notes who would have seen a component that is being removed in the tick that made it.
pub(super) fn note_passing(
    (ty, object): (TypeIndex, ObjectId),
    value: &dyn Any,
    code: &Dispatcher,
    cx: &mut Context<'_>,
) {
    let is_passing = cx
        .world
        .controls
        .as_deref()
        .is_some_and(|it| cx.session().filter().is_some() && !it.interest.knows(object));
    if !is_passing || object.is_local() {
        return;
    }
    let fields = &cx.world.types.catalog().type_info(ty).fields;
    let locations = Vec::from_iter(
        fields
            .iter()
            .filter(|it| it.is_location)
            .map(|it| it.locate(value, cx.handles())),
    );
    let scoped = cx.scoped(object, cx.me());
    let players = scoped.session().present().map(|(player, _)| player);
    let vetoed =
        Vec::from_iter(players.filter(|&player| !code.is_visible((ty, value), player, &scoped)));
    let group = cx.session().secret.groups.get(&object).copied();
    if let Some(controls) = &mut cx.world.controls {
        controls.interest.handle_passing(
            object,
            Passing {
                locations,
                group,
                vetoed,
            },
        );
    }
}
