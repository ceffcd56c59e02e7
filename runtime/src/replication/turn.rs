//! Whether one player is sent a frame of one tick, and how urgently.

use std::{collections::VecDeque, sync::Arc};

use super::{client::ClientState, frame::Notice, frame_cache::FrameCache, repairs::Plan};
use crate::{
    codec::CodecError,
    ids::{LocalTime, PlayerId},
    membership::{
        Delivery, Handoff, Messages, Payload, PayloadKind, RarePath, RarePaths, Refusal, Settings,
    },
    replica::Replica,
};

/// What a sender has for the links.
pub(crate) enum Transmit {
    Send(PlayerId, Delivery, Arc<[u8]>),
    /// The player's frame is over the limits, so it cannot play.
    Refuse(PlayerId, Refusal),
}

/// The tick that has just been sealed.
#[derive(Clone, Copy)]
pub(crate) struct Sealed<'a> {
    pub(crate) replica: &'a Replica,
    pub(crate) handoff: Option<Handoff>,
    /// The program is exiting, so the uplink has only moments left.
    pub(crate) is_urgent: bool,
    pub(crate) is_handing_over: bool,
    pub(crate) now: LocalTime,
    pub(crate) settings: &'a Settings,
    pub(crate) rare: &'a RarePaths,
}

impl Sealed<'_> {
    /// Those who may host next must have the last frame. The rest can have it from them.
    pub(super) fn may_host(&self, player: PlayerId) -> bool {
        let is_heir = || self.replica.session.heirs().contains(&player);
        self.handoff
            .is_some_and(|to| to.successor == player || is_heir() && !self.is_urgent)
    }
}

/// What a link carries, and to whom. An heir in a game with views has one of each.
#[derive(Clone, Copy)]
pub(crate) enum Channel {
    Frames(PlayerId),
    Backups(PlayerId),
}

impl Channel {
    pub(super) fn sink(
        self,
        transmits: &mut VecDeque<Transmit>,
    ) -> impl FnMut(Delivery, Arc<[u8]>) {
        move |delivery, message| {
            transmits.push_back(match self {
                Self::Frames(to) => Transmit::Send(to, delivery, message),
                Self::Backups(to) => {
                    Transmit::Send(to, delivery, PayloadKind::for_backup(&message))
                }
            })
        }
    }
}

/// One player's share of one tick.
pub(super) struct Turn<'a> {
    pub(super) player: PlayerId,
    pub(super) client: &'a mut ClientState,
    pub(super) transmits: &'a mut VecDeque<Transmit>,
    pub(super) tick: Sealed<'a>,
    /// Something that cannot wait is to follow this frame.
    pub(super) is_pressing: bool,
}

impl Turn<'_> {
    pub(super) fn take(
        self,
        plan: Plan,
        cache: &mut FrameCache<'_>,
    ) -> Result<Option<Messages>, CodecError> {
        let Self {
            player,
            client,
            transmits,
            tick,
            is_pressing,
        } = self;
        let Sealed {
            replica,
            handoff,
            now,
            settings,
            rare,
            ..
        } = tick;
        let notify = |transmits: &mut VecDeque<_>, notice: Notice| {
            transmits.push_back(Transmit::Send(player, Delivery::Reliable, notice.encode()));
            Ok(None)
        };
        let last_word = handoff.map(|handoff| Notice::LastWord(cache.id().epoch, handoff));

        let may_host = tick.may_host(player);
        // A host may block to load a level, so no later frame can be counted on to bring the news. And until it hears of a pause, a player's clock runs on.
        let has_news = !client.outlet.is_streaming()
            && client
                .baseline
                .sure()
                .is_some_and(|base| replica.has_level_or_pause_changed_since(base));
        let is_pressing = is_pressing || may_host || has_news && handoff.is_none();

        let takes_frame = client.takes_frame(now);
        let suspects = match plan {
            // One that names what the game does not have gets a snapshot.
            Plan::Repair(report) => replica.suspects(&report, &settings.limits).ok(),
            Plan::Ask | Plan::Wait if !may_host => {
                let ask = matches!(plan, Plan::Ask)
                    .then(|| cache.rewind_notice())
                    .flatten();
                return last_word
                    .or(ask)
                    .map_or(Ok(None), |it| notify(transmits, it));
            }
            _ => None,
        };
        if !(takes_frame || is_pressing || suspects.is_some()) {
            rare.count(RarePath::SlowPlayerSkipped);
            client
                .outlet
                .probe_if_due(now, &mut Channel::Frames(player).sink(transmits));
            return last_word.map_or(Ok(None), |it| notify(transmits, it));
        }

        let is_vital = is_pressing || handoff.is_some();
        let frame = client.make_frame(player, is_vital, suspects.as_ref(), cache, settings)?;
        let (bytes, limit) = (frame.bytes, settings.limits.max_message_bytes);
        if bytes > limit {
            transmits.push_back(Transmit::Refuse(player, Refusal::TooLarge { bytes, limit }));
            return Ok(None);
        }
        if let Some(notice) = last_word.filter(|_| !may_host && bytes > client.outlet.room()) {
            return notify(transmits, notice);
        }
        if suspects.is_some() {
            rare.count(RarePath::Repaired);
        }
        let send = &mut Channel::Frames(player).sink(transmits);
        let pieces = client.start(frame, cache, now, settings, send);
        if is_vital {
            client.outlet.flush(now, send);
        } else {
            client.outlet.pump(now, send);
        }
        Ok(Some(pieces))
    }
}
