//! The newest components, and how many of them each host-only system has yet to see.

use std::collections::VecDeque;

use bevy_ecs::{change_detection::Tick, prelude::*};
use torchpass::{Migratable, ObjectId};

use super::schedules::{HostSystems, Resume};

/// A system that has not run for this many frames is waiting for something else, and has no backlog.
const MAX_FRAMES: usize = 32;
/// With more than this in those frames, the oldest count as seen.
const MAX_ADDITIONS: usize = 1 << 16;

#[derive(Resource, Migratable, Default, PartialEq)]
#[migratable(rename = "bevy_torchpass::Backlog")]
pub(crate) struct Backlog {
    /// Oldest first, the components that were added together: their object, and their types' indices.
    #[sync]
    additions: Vec<(ObjectId, Vec<usize>)>,
    /// By schedule and then by system, how many of the last of those are unseen.
    #[sync]
    unseen: Vec<(String, Vec<usize>)>,
}

/// Takes its place in a game with views, since it names objects that a player may not see.
#[derive(Resource, Migratable, Default, PartialEq)]
#[migratable(rename = "bevy_torchpass::Backlog")]
pub(crate) struct HiddenBacklog {
    #[sync(hidden)]
    additions: Vec<(ObjectId, Vec<usize>)>,
    #[sync(hidden)]
    unseen: Vec<(String, Vec<usize>)>,
}

impl Backlog {
    pub(crate) fn additions(world: &World) -> &[(ObjectId, Vec<usize>)] {
        match world.get_resource::<HiddenBacklog>() {
            Some(hidden) => &hidden.additions,
            None => &world.resource::<Self>().additions,
        }
    }

    fn unseen(world: &World) -> &[(String, Vec<usize>)] {
        match world.get_resource::<HiddenBacklog>() {
            Some(hidden) => &hidden.unseen,
            None => &world.resource::<Self>().unseen,
        }
    }

    /// Says whether that changed anything.
    fn store(self, world: &mut World) -> bool {
        match world.get_resource_mut::<HiddenBacklog>() {
            Some(mut hidden) => hidden.set_if_neq(HiddenBacklog {
                additions: self.additions,
                unseen: self.unseen,
            }),
            None => world.resource_mut::<Self>().set_if_neq(self),
        }
    }

    /// Sets the host-only systems to go on from here. `added` has this machine's tick for each addition
    /// that it has, and they rise. All else that another host made is older than `now`.
    pub(crate) fn resume(world: &mut World, added: &[Option<Tick>], now: Tick) {
        let unseen = Self::unseen(world).to_vec();
        let last_run = |&count: &usize| {
            let first = added[added.len().saturating_sub(count)..]
                .iter()
                .flatten()
                .next();
            first.map_or(now, |tick| Tick::new(tick.get().wrapping_sub(1)))
        };
        HostSystems::resume(world, |schedule| {
            let counts = unseen.iter().filter(|(name, _)| name == schedule);
            Resume {
                each: counts
                    .flat_map(|(_, counts)| counts)
                    .map(last_run)
                    .collect(),
                otherwise: now,
            }
        });
    }
}

/// What a host remembers in order to keep the [`Backlog`].
#[derive(Default)]
pub(crate) struct Additions {
    recent: Vec<(Tick, ObjectId, usize)>,
    /// When each of the last frames began.
    frames: VecDeque<Tick>,
    is_needed: bool,
    /// Until its systems have been resumed, a new host leaves the backlog as it found it.
    is_host: bool,
}

impl Additions {
    pub(crate) fn begin_frame(&mut self, world: &World) {
        self.frames.truncate(MAX_FRAMES - 1);
        self.frames.push_front(world.read_change_tick());
        self.is_needed = !HostSystems::are_none(world);
    }

    pub(crate) fn note(&mut self, added: Tick, object: ObjectId, type_index: usize) {
        // In a game's first frame, its schedules may not have been built.
        if (self.is_needed || self.frames.len() < 2) && !object.is_local() {
            self.recent.push((added, object, type_index));
        }
    }

    pub(crate) fn set_host(&mut self, is_host: bool) {
        self.is_host = is_host;
        self.recent.retain(|_| is_host);
    }

    /// Leaves all that has been noted out of the backlog.
    pub(crate) fn withhold(&mut self) {
        self.recent.clear();
    }

    /// Brings the backlog up to date, and says whether it changed.
    pub(crate) fn publish(&mut self, world: &mut World) -> bool {
        if !self.is_host || self.recent.is_empty() && Backlog::additions(world).is_empty() {
            return false;
        }
        let now = world.change_tick();
        let age = |tick: Tick| now.get().wrapping_sub(tick.get());
        let horizon = self.frames.back().map_or(0, |&tick| age(tick));
        let last_runs = HostSystems::last_runs(world);
        let awake = |&last_run: &Tick| Some(age(last_run)).filter(|&age| age <= horizon);
        let oldest = last_runs
            .iter()
            .flat_map(|(_, ticks)| ticks)
            .filter_map(awake)
            .max();
        self.recent.retain(|it| Some(age(it.0)) < oldest);
        self.recent
            .sort_by_key(|&(added, object, _)| (!age(added), object));
        self.recent
            .drain(..self.recent.len().saturating_sub(MAX_ADDITIONS));

        let groups = Vec::from_iter(self.recent.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)));
        let count = |last_run| {
            let seen = |limit| groups.partition_point(|group| age(group[0].0) >= limit);
            awake(last_run).map_or(0, |limit| groups.len() - seen(limit))
        };
        let schedules = last_runs.iter().filter(|_| !groups.is_empty());
        let backlog = Backlog {
            additions: groups
                .iter()
                .map(|it| (it[0].1, it.iter().map(|it| it.2).collect()))
                .collect(),
            unseen: schedules
                .map(|(name, ticks)| ((*name).to_owned(), ticks.iter().map(count).collect()))
                .collect(),
        };
        backlog.store(world)
    }
}
