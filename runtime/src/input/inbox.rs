//! On the host, the other players' inputs. Each is let out once, in order, and no faster than the clock.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use super::{
    message::{InputBatch, InputRecord},
    queue::{kept_span, steps_in},
    sampler::MAX_CATCH_UP,
};
use crate::{
    ids::{GameTime, InputNumber, LocalTime, PlayerId, ProcessId},
    membership::Settings,
    replica::SessionState,
};

/// Inputs that are further than this past the cursor are from the future. No player keeps so many.
const MAX_AHEAD: Duration = Duration::from_secs(8);
/// A screen that is further ahead than this shows what no host has made.
const MAX_CLOCK_LEAD: Duration = Duration::from_millis(500);
/// The credit that a player whose inputs are flowing needs, for jitter and for steps taken early.
const RESERVE: Duration = Duration::from_millis(250);
/// What a second earns, in thousandths: a little more, for a clock that runs fast, or less while there is
/// credit to spare, so that none can be saved up.
const EARNING: u32 = 1005;
const EARNING_WHILE_RICH: u32 = 900;

/// A step that the host should run.
pub(crate) struct DueInput {
    pub(crate) player: PlayerId,
    /// `None` for a player who is silent, and is given the default.
    pub(crate) input: Option<(InputNumber, InputRecord)>,
}

#[derive(Default)]
pub(crate) struct InputInbox {
    lanes: BTreeMap<PlayerId, Lane>,
    updated_at: Option<LocalTime>,
    paused_at: Option<LocalTime>,
}

/// From one run of one player's program.
struct Lane {
    process: ProcessId,
    waiting: BTreeMap<InputNumber, InputRecord>,
    forgotten: InputNumber,
    /// The time for which it has yet to be given steps.
    credit: Duration,
    heard_at: LocalTime,
    /// Up to when it has been given the default.
    idled_until: LocalTime,
}

impl InputInbox {
    /// Follows the roster, and gives each player credit for the time that has passed.
    pub(crate) fn handle_update(
        &mut self,
        me: PlayerId,
        session: &SessionState,
        now: LocalTime,
        settings: &Settings,
    ) {
        let before = self.updated_at.replace(now);
        self.paused_at = session
            .play_clock()
            .is_paused()
            .then(|| self.paused_at.unwrap_or(now));
        let (elapsed, most) = (now - before.unwrap_or(now), kept_span(settings) + RESERVE);
        self.lanes
            .retain(|&player, lane| session.is_present_as(player, lane.process));
        for lane in self.lanes.values_mut() {
            let is_rich = lane.credit > RESERVE && now - lane.heard_at < RESERVE;
            let rate = if is_rich { EARNING_WHILE_RICH } else { EARNING };
            lane.credit = most.min(lane.credit + elapsed * rate / 1000);
            if self.paused_at.is_some() {
                lane.heard_at = now.before(RESERVE.min(settings.max_prediction / 2));
            }
        }
        for (player, entry) in session.present().filter(|&(player, _)| player != me) {
            // One who played under another host, or on an earlier link, has inputs waiting.
            let is_owed = before.is_none() || session.cursor(player).input > InputNumber::default();
            self.lanes.entry(player).or_insert_with(|| Lane {
                process: entry.process,
                waiting: BTreeMap::new(),
                forgotten: InputNumber::default(),
                credit: if is_owed { most } else { RESERVE },
                heard_at: now,
                idled_until: now,
            });
        }
    }

    /// Takes a batch that is well formed. Repeats are skipped.
    pub(crate) fn handle_batch(
        &mut self,
        (player, process): (PlayerId, ProcessId),
        batch: InputBatch,
        session: &SessionState,
        (now, time): (LocalTime, GameTime),
        settings: &Settings,
    ) {
        let Some(lane) = self
            .lanes
            .get_mut(&player)
            .filter(|lane| lane.process == process)
        else {
            return;
        };
        lane.heard_at = now;
        lane.forgotten = lane.forgotten.max(batch.forgotten);
        let settled = lane.forgotten.max(session.cursor(player).input);
        while let Some(passed) = lane.waiting.first_entry().filter(|it| *it.key() <= settled) {
            passed.remove();
        }
        let wanted = 1..=steps_in(MAX_AHEAD, session.step());
        // Its age counts as it arrives, so that no wait of the host's own is held against it.
        let is_in_reach =
            |&seen: &GameTime| time - seen <= settings.max_rewind && seen - time <= MAX_CLOCK_LEAD;
        let mut values: Arc<[_]> = Arc::default();
        for (number, input) in (batch.first.0..u64::MAX).map(InputNumber).zip(batch.inputs) {
            values = input.values.map_or(values, Arc::from);
            if wanted.contains(&number.since(settled)) {
                let record = || InputRecord {
                    due: input.due,
                    seen: input.seen.filter(is_in_reach),
                    values: values.clone(),
                };
                lane.waiting.entry(number).or_insert_with(record);
            }
        }
    }

    pub(crate) fn discard_from(&mut self, player: PlayerId) {
        if let Some(lane) = self.lanes.get_mut(&player) {
            lane.waiting.clear();
        }
    }

    /// The next step. A numbered one is recorded as run, so it must be run now.
    pub(crate) fn poll(
        &mut self,
        session: &mut SessionState,
        now: LocalTime,
        settings: &Settings,
    ) -> Option<DueInput> {
        // Steps that were taken before news of a pause still count, so that all screens stop alike.
        if self
            .paused_at
            .is_some_and(|at| now - at > settings.max_prediction)
        {
            return None;
        }
        let step = session.step();
        self.lanes.iter_mut().find_map(|(&player, lane)| {
            let next = lane.forgotten.max(session.cursor(player).input).next();
            if lane.credit >= step
                && let Some(record) = lane.waiting.remove(&next)
            {
                lane.credit -= step;
                session.edit_cursor(player, |cursor| cursor.input = next);
                return Some(DueInput {
                    player,
                    input: Some((next, record)),
                });
            }
            let since = (lane.heard_at + settings.max_prediction)
                .max(lane.idled_until)
                .max(now.before(MAX_CATCH_UP.max(step)));
            (since + step <= now).then(|| {
                lane.idled_until = since + step;
                DueInput {
                    player,
                    input: None,
                }
            })
        })
    }
}
