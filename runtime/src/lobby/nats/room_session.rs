//! This player's time in one room.

use std::time::Duration;

use futures_util::FutureExt;
use tokio::time::{Instant, sleep, timeout_at};

use super::{
    bucket::{Bucket, Connection},
    channel::{Incoming, RoomChannel},
    listings,
    records::{Heartbeat, MAX_MEMBERS, MemberId, Presence, RoomRecord},
    view::View,
};
use crate::{
    ids::{PlayerId, random_bytes},
    lobby::{Attributes, Departure, LobbyError, LobbyEvent, NewRoom, RoomCode},
};

const HEARTBEATS_PER_LEASE: u32 = 4;
/// How soon a newcomer is told this member's attributes. Those who come together are told once.
const INTRODUCTION_DELAY: Duration = Duration::from_millis(50);
/// The longest wait after losing a write. It is random, so that the losers do not meet again.
const MAX_BACKOFF: Duration = Duration::from_millis(100);
const MAX_MESSAGES_AT_ONCE: usize = 4096;

pub(super) struct RoomSession {
    me: MemberId,
    code: RoomCode,
    lease: Duration,
    channel: RoomChannel,
    listings: Bucket,
    view: View,
    presence: Presence,
    attributes: Attributes,
    heartbeat_at: Instant,
    renew_at: Instant,
    jitter: fastrand::Rng,
}

impl RoomSession {
    /// Listens to the room that has this code, if any has. Nothing is stored yet.
    pub(super) async fn open(
        connection: &Connection,
        player: PlayerId,
        code: RoomCode,
    ) -> Result<Self, LobbyError> {
        let nonce = u64::from_le_bytes(random_bytes());
        let me = MemberId { player, nonce };
        let mut session = Self {
            channel: RoomChannel::open(connection, &code).await?,
            listings: connection.listings.clone(),
            lease: connection.lease,
            view: View::new(me, connection.lease),
            presence: Presence::Joining,
            attributes: Attributes::new(),
            heartbeat_at: Instant::now(),
            renew_at: Instant::now(),
            jitter: fastrand::Rng::with_seed(nonce),
            me,
            code,
        };
        session.send_heartbeat().await?;
        session.read().await?;
        // The echo shows that the login may both send and listen.
        while !session.view.has_echo() {
            session.view.handle(session.channel.receive().await?);
        }
        Ok(session)
    }

    pub(super) async fn create(&mut self, room: &NewRoom) -> Result<(), LobbyError> {
        let taken = LobbyError::CodeTaken(self.code.clone());
        if self.view.record().is_some() {
            return Err(taken);
        }
        let record = RoomRecord::new(self.me, room);
        let stored = self
            .channel
            .write(Some(record), self.view.revision())
            .await?;
        self.view.replace(stored.ok_or(taken)?);
        self.presence = Presence::Staying;
        self.list().await
    }

    pub(super) async fn join(&mut self) -> Result<(), LobbyError> {
        let (me, unknown) = (self.me, LobbyError::UnknownCode(self.code.clone()));
        self.write(|record, view| {
            if view.is_in() || !record.admit(me) {
                return false;
            }
            // Players who come together are let in by whichever of them wins a write.
            for &other in view.joining() {
                record.admit(other);
            }
            true
        })
        .await?;
        self.presence = Presence::Staying;
        match self.view.record() {
            None => Err(unknown),
            Some(_) if self.view.is_in() => Ok(()),
            Some(_) => Err(LobbyError::Full),
        }
    }

    pub(super) fn lease(&self) -> Duration {
        self.lease
    }

    /// Waits for a message, or until a heartbeat is due. Nothing is lost if this is cancelled.
    pub(super) async fn wait(&mut self) -> Result<(), LobbyError> {
        if let Ok(incoming) = timeout_at(self.heartbeat_at, self.channel.receive()).await {
            self.view.handle(incoming?);
        }
        Ok(())
    }

    /// Sends and renews what is due, and takes a lapsed lease if this member is next.
    pub(super) async fn keep(&mut self) -> Result<(), LobbyError> {
        self.catch_up().await?;
        if self.view.is_cut_off() {
            return Err(LobbyError::no_answer());
        }
        if self.view.is_stale() {
            self.read().await?;
        }
        let is_due = Instant::now() >= self.renew_at || self.view.has_lapsed_member();
        if is_due && self.view.is_mine_to_keep() {
            self.edit_and_list(|_| {}).await?;
        }
        match self.view.record() {
            Some(_) if self.view.is_in() => Ok(()),
            Some(record) if !record.has_player(self.me.player) => Err(LobbyError::Unreachable(
                "the room lost touch with this player".into(),
            )),
            // Or the same player has entered again, from another process.
            _ => Err(LobbyError::Closed),
        }
    }

    pub(super) async fn set_attributes(&mut self, new: Attributes) -> Result<(), LobbyError> {
        self.edit_and_list(|record| record.attributes = new.clone())
            .await
    }

    pub(super) async fn set_max_members(&mut self, members: u32) -> Result<(), LobbyError> {
        self.edit(|record| record.max_members = members.clamp(1, MAX_MEMBERS))
            .await
    }

    pub(super) async fn set_member_attributes(
        &mut self,
        new: Attributes,
    ) -> Result<(), LobbyError> {
        self.attributes = new;
        self.send_heartbeat().await
    }

    pub(super) async fn promote(&mut self, member: PlayerId) -> Result<(), LobbyError> {
        self.edit(|record| {
            if record.has_player(member) {
                record.owner = member;
            }
        })
        .await
    }

    pub(super) fn take_events(&mut self) -> Vec<LobbyEvent> {
        self.view.take_events(&self.code)
    }

    pub(super) async fn leave(mut self, closing: bool) -> Result<(), LobbyError> {
        let me = self.me;
        let closing = closing
            && self
                .view
                .record()
                .is_some_and(|record| record.is_owned_by(me));
        // At a goodbye the next in line takes the room, which could then not be closed.
        if !closing {
            self.presence = Presence::Leaving;
            self.send_heartbeat().await?;
        }
        self.write(|record, view| {
            record.remove(me, Departure::Left);
            if closing {
                record.members.clear();
            }
            view.is_in()
        })
        .await
    }

    async fn send_heartbeat(&mut self) -> Result<(), LobbyError> {
        self.heartbeat_at = Instant::now() + self.lease / HEARTBEATS_PER_LEASE;
        let heartbeat = Heartbeat {
            from: self.me,
            presence: self.presence,
            sent: self.view.age(),
            attributes: self.attributes.clone(),
        };
        self.channel.send(&heartbeat).await
    }

    /// Takes in the messages that have arrived, and sends a heartbeat if one is due.
    async fn catch_up(&mut self) -> Result<(), LobbyError> {
        for _ in 0..MAX_MESSAGES_AT_ONCE {
            match self.channel.receive().now_or_never() {
                Some(incoming) => self.view.handle(incoming?),
                None => break,
            }
        }
        if self.view.take_has_newcomer() && !self.attributes.is_empty() {
            self.heartbeat_at = self.heartbeat_at.min(Instant::now() + INTRODUCTION_DELAY);
        }
        if Instant::now() >= self.heartbeat_at {
            self.send_heartbeat().await?;
        }
        Ok(())
    }

    async fn read(&mut self) -> Result<(), LobbyError> {
        self.view.replace(self.channel.read().await?);
        Ok(())
    }

    /// Changes the record, if this player owns the room.
    async fn edit(&mut self, edit: impl Fn(&mut RoomRecord)) -> Result<(), LobbyError> {
        let me = self.me;
        self.write(|record, _| record.is_owned_by(me).then(|| edit(record)).is_some())
            .await
    }

    async fn edit_and_list(&mut self, edit: impl Fn(&mut RoomRecord)) -> Result<(), LobbyError> {
        self.edit(edit).await?;
        self.list().await
    }

    async fn list(&mut self) -> Result<(), LobbyError> {
        // Short of two heartbeats, so that the second finds it due.
        self.renew_at = Instant::now() + self.lease * 2 / (HEARTBEATS_PER_LEASE + 1);
        match self
            .view
            .record()
            .filter(|record| record.is_owned_by(self.me))
        {
            Some(record) => listings::list(&self.listings, &self.code, record).await,
            None => Ok(()),
        }
    }

    /// Stores the record as `edit` leaves it, unless that returns false, and closes a room that is
    /// left empty. It tries until it wins the write, or the worker's time for a request is up.
    async fn write(
        &mut self,
        edit: impl Fn(&mut RoomRecord, &View) -> bool,
    ) -> Result<(), LobbyError> {
        loop {
            self.catch_up().await?;
            let Some(mut record) = self.view.pruned() else {
                return Ok(());
            };
            if !edit(&mut record, &self.view) {
                return Ok(());
            }
            let kept = Some(record.clone()).filter(|record| !record.members.is_empty());
            if let Some(stored) = self.channel.write(kept, self.view.revision()).await? {
                self.view.handle(Incoming::Stored(stored));
                if record.members.is_empty() {
                    listings::unlist(&self.listings, &self.code, &record).await?;
                }
                return Ok(());
            }
            sleep(MAX_BACKOFF.mul_f64(self.jitter.f64())).await;
            self.read().await?;
        }
    }
}
