//! Who sees which objects. The host works it out once in each tick.

mod atlas;
mod grid;
mod lens;
mod passing;
mod viewer;

use std::{collections::BTreeMap, mem, time::Duration};

use self::{
    atlas::Atlas,
    lens::Lens,
    viewer::{Marks, Survey, Viewer},
};
pub(crate) use self::{passing::Passing, viewer::Veto};
use crate::{
    ids::{ObjectId, PlayerId, Tick},
    replica::{Filter, InView, PendingCall, Replica, SessionState, View, Witnesses},
};

/// A player who is further behind than this at a change of host takes a death for a leaving of its view.
const WITNESS_MEMORY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Interest {
    atlas: Atlas,
    viewers: BTreeMap<PlayerId, Viewer>,
    marks: Marks,
    owned: BTreeMap<PlayerId, Vec<ObjectId>>,
    /// These two are since the last survey.
    has_new_owners: bool,
    regrouped: Vec<ObjectId>,
    passing: BTreeMap<ObjectId, Passing>,
    /// All that is stamped up to this has been read.
    read: Option<Tick>,
}

impl Interest {
    pub(crate) fn handle_regrouped(&mut self, object: ObjectId) {
        self.regrouped.push(object);
    }

    /// Whether an object was there at the last survey.
    pub(crate) fn knows(&self, object: ObjectId) -> bool {
        self.atlas.find(object).is_some()
    }

    /// Takes what one component says of an object that was not, as it is removed.
    pub(crate) fn handle_passing(&mut self, object: ObjectId, component: Passing) {
        self.passing.entry(object).or_default().add(component);
    }

    pub(crate) fn in_view(&self, player: PlayerId) -> Option<&InView> {
        self.viewers.get(&player).map(Viewer::in_view)
    }

    /// As of the last survey.
    pub(crate) fn sees(&self, player: PlayerId, object: ObjectId) -> bool {
        self.viewers
            .get(&player)
            .is_some_and(|viewer| viewer.sees(object))
    }

    /// Reads where everything is, once the replica holds all of `tick`. Then each player is [surveyed](Self::survey).
    pub(crate) fn begin_survey(&mut self, tick: Tick, replica: &mut Replica) {
        let base = self.read.replace(tick);
        let mut unlisted = self.atlas.read(replica, base, &self.regrouped);
        let session = &mut replica.session;
        self.viewers.retain(|&player, _| session.is_present(player));
        self.passing
            .retain(|&object, _| self.atlas.find(object).is_none());
        unlisted.append(&mut self.regrouped);
        if base.is_none() {
            unlisted.extend(session.secret.groups.iter().map(|(&object, _)| object));
        }
        // A placed object that is not destroyed is in a level that may be entered again.
        for object in unlisted.into_iter().filter(|&it| !self.knows(it)) {
            if !object.is_placed() || session.destroyed.get(&object).is_some() {
                session.secret.groups.remove(&object);
            }
        }
        self.has_new_owners = session.owners.any_since(base);
        if self.has_new_owners {
            self.owned.clear();
            for (&object, held) in session.owners.iter() {
                self.owned.entry(held.owner).or_default().push(object);
            }
        }
        for (player, viewer) in &self.viewers {
            for (object, last) in viewer.lens().lost_anchors(&self.atlas) {
                session.secret.views.edit(player, |view| {
                    let circles = view
                        .circles_mut()
                        .iter_mut()
                        .filter(|it| it.around == *object);
                    circles.for_each(|circle| circle.last = Some(last.clone()));
                });
            }
        }
        let views = session
            .present()
            .filter_map(|(player, _)| session.secret.views.get(&player));
        self.atlas.fit_grid(
            views
                .flat_map(View::circles)
                .map(|circle| circle.radius)
                .collect(),
        );
    }

    /// Lays a player's view on the world.
    pub(crate) fn lens(&self, player: PlayerId, session: &SessionState) -> Lens {
        match (session.secret.views.get(&player), session.filter()) {
            (Some(view), _) => Lens::new(view, &self.atlas),
            (None, Some(Filter::Views)) => Lens::new(&View::default(), &self.atlas),
            (None, _) => Lens::new(&View::groups([]), &self.atlas),
        }
    }

    /// Works out what a player sees through its lens. If its view `is_inherited`, an earlier host may have shown it what is in the margin.
    pub(crate) fn survey(
        &mut self,
        player: PlayerId,
        lens: Lens,
        is_inherited: bool,
        veto: Option<Veto<'_>>,
    ) {
        let owned = self.owned.get(&player).map_or(&[][..], Vec::as_slice);
        let survey = Survey {
            player,
            owned,
            is_inherited,
            has_new_owners: self.has_new_owners,
            atlas: &self.atlas,
        };
        self.viewers
            .entry(player)
            .or_default()
            .survey(lens, &survey, veto, &mut self.marks);
    }

    /// Records who saw each object that has gone in the open tick.
    pub(crate) fn end_survey(&mut self, replica: &mut Replica) {
        let (tick, session, passing) = (
            replica.open_tick(),
            &mut replica.session,
            mem::take(&mut self.passing),
        );
        let mut witnesses = BTreeMap::<ObjectId, Vec<u64>>::new();
        for (player, entry) in session.present() {
            let Some(viewer) = self.viewers.get(&player) else {
                continue;
            };
            let died = viewer.in_view().left.iter().filter(|&&it| !self.knows(it));
            let passed = passing
                .iter()
                .filter(|(_, it)| it.is_seen(player, viewer))
                .map(|(object, _)| object);
            died.chain(passed)
                .for_each(|&object| witnesses.entry(object).or_default().push(entry.order));
        }
        // A stored level's objects come back with their ids, and may go unseen the next time.
        session
            .secret
            .witnesses
            .retain(|&object, _| !self.knows(object));
        for (object, players) in witnesses {
            session
                .secret
                .witnesses
                .set(object, Witnesses { tick, players });
        }
        let memory = WITNESS_MEMORY.div_duration_f64(session.step()) as u64;
        if tick.get() % memory == 0 {
            let oldest_call = session.calls.iter().next().map(|(id, _)| id.enqueued);
            let is_needed = |went: Tick| {
                tick.since(went) < memory || oldest_call.is_some_and(|oldest| oldest <= went)
            };
            session.secret.witnesses.retain(|_, it| is_needed(it.tick));
        }
    }

    /// For the tick in which a game first has a filter: until now, everyone saw all that went.
    pub(crate) fn witness_earlier_removals(&self, replica: &mut Replica) {
        let (tick, session) = (replica.open_tick(), &mut replica.session);
        let players = Vec::from_iter(session.present().map(|(_, entry)| entry.order));
        for (_, call) in session.calls.iter() {
            if let PendingCall::Removal(removal) = call
                && !self.knows(removal.object)
                && !self.passing.contains_key(&removal.object)
            {
                session.secret.witnesses.set(
                    removal.object,
                    Witnesses {
                        tick,
                        players: players.clone(),
                    },
                );
            }
        }
    }

    pub(crate) fn has_surveyed(&self) -> bool {
        self.read.is_some()
    }
}
