//! This player's time in one room.

use std::time::Duration;

use async_nats::jetstream::kv::{Entry, Watch};
use futures_util::StreamExt;
use tokio::time::{Instant, timeout_at};

use super::{
    bucket::{Bucket, MemberRecord, RoomRecord, unreachable},
    view::View,
};
use crate::{
    ids::PlayerId,
    lobby::{Attributes, LobbyError, LobbyEvent, Room, RoomCode},
};

const RENEWALS_PER_LEASE: u32 = 4;

/// Times to try a random code, each of which is taken about once in a billion for each room.
const CODE_TRIES: usize = 4;

pub(super) struct RoomSession {
    bucket: Bucket,
    me: PlayerId,
    code: RoomCode,
    own: MemberRecord,
    watch: Watch,
    view: View,
    reported: Option<Room>,
    renew_at: Instant,
    last_heard: Instant,
}

impl RoomSession {
    pub(super) async fn create(
        bucket: Bucket,
        me: PlayerId,
        wanted: Option<RoomCode>,
        attributes: Attributes,
    ) -> Result<Self, LobbyError> {
        let record = RoomRecord {
            owner: me,
            attributes,
        };
        let mut tries = 0;
        loop {
            let code = wanted.clone().map_or_else(random_code, Ok)?;
            tries += 1;
            match bucket.create_room(&code, &record).await {
                Ok(()) => return Self::enter(bucket, me, code).await,
                Err(LobbyError::CodeTaken(_)) if wanted.is_none() && tries < CODE_TRIES => {}
                Err(error) => return Err(error),
            }
        }
    }

    pub(super) async fn join(
        bucket: Bucket,
        me: PlayerId,
        code: RoomCode,
    ) -> Result<Self, LobbyError> {
        match bucket.room(&code).await? {
            Some(_) => Self::enter(bucket, me, code).await,
            None => Err(LobbyError::UnknownCode(code)),
        }
    }

    async fn enter(bucket: Bucket, me: PlayerId, code: RoomCode) -> Result<Self, LobbyError> {
        let mut own = MemberRecord::default();
        let since = bucket.put_member(&code, me, &own).await?;
        own.since = Some(since);
        let mut session = Self {
            watch: bucket.watch(&code).await?,
            view: View::new(bucket.lease),
            renew_at: Instant::now() + bucket.lease / RENEWALS_PER_LEASE,
            last_heard: Instant::now(),
            reported: None,
            bucket,
            me,
            code,
            own,
        };
        let mut caught_up = false;
        while !caught_up {
            let entry = session.next_entry().await?;
            caught_up = entry.delta == 0 && entry.revision >= since;
        }
        session.view.departures.clear();
        if session.view.record.is_none() {
            session.bucket.delete_member(&session.code, me).await?;
            return Err(LobbyError::UnknownCode(session.code));
        }
        Ok(session)
    }

    async fn next_entry(&mut self) -> Result<Entry, LobbyError> {
        let entry = self.watch.next().await.ok_or_else(LobbyError::no_answer)?;
        let entry = entry.map_err(unreachable)?;
        self.last_heard = Instant::now();
        self.view.apply(&entry);
        Ok(entry)
    }

    pub(super) fn lease(&self) -> Duration {
        self.bucket.lease
    }

    /// Waits for a change, or until it is time to renew. Nothing is lost if this is cancelled.
    pub(super) async fn wait(&mut self) -> Result<(), LobbyError> {
        let change = timeout_at(self.renew_at, self.next_entry()).await;
        change.map_or(Ok(()), |entry| entry.map(drop))
    }

    /// Renews what is due, and takes a lapsed lease if this member is next.
    pub(super) async fn keep(&mut self) -> Result<(), LobbyError> {
        // Not even our own renewals are coming back.
        if self.last_heard.elapsed() > self.lease() {
            return Err(LobbyError::no_answer());
        }
        if Instant::now() >= self.renew_at {
            self.renew_at = Instant::now() + self.lease() / RENEWALS_PER_LEASE;
            self.bucket
                .put_member(&self.code, self.me, &self.own)
                .await?;
            self.change_room(|_| {}).await?;
        }
        let record = self.view.record.clone().ok_or(LobbyError::Closed)?;
        if self.view.is_vacant() && self.view.eldest() == Some(self.me) {
            self.write_room(RoomRecord {
                owner: self.me,
                ..record
            })
            .await?;
        }
        Ok(())
    }

    pub(super) async fn set_attributes(
        &mut self,
        attributes: Attributes,
    ) -> Result<(), LobbyError> {
        self.change_room(|record| record.attributes = attributes)
            .await
    }

    pub(super) async fn set_member_attributes(
        &mut self,
        attributes: Attributes,
    ) -> Result<(), LobbyError> {
        self.own.attributes = attributes;
        self.bucket
            .put_member(&self.code, self.me, &self.own)
            .await
            .map(drop)
    }

    pub(super) async fn promote(&mut self, member: PlayerId) -> Result<(), LobbyError> {
        if !self.view.has_member(member) {
            return Ok(());
        }
        self.change_room(|record| record.owner = member).await
    }

    async fn change_room(&mut self, edit: impl FnOnce(&mut RoomRecord)) -> Result<(), LobbyError> {
        match self.view.record.clone() {
            Some(mut record) if record.owner == self.me => {
                edit(&mut record);
                self.write_room(record).await
            }
            _ => Ok(()),
        }
    }

    async fn write_room(&mut self, record: RoomRecord) -> Result<(), LobbyError> {
        match self
            .bucket
            .update_room(&self.code, &record, self.view.revision)
            .await?
        {
            Some(revision) => self.view.wrote(record, revision),
            // The watch will bring the winning write, but says nothing when a key expires.
            None => drop(
                self.bucket
                    .room(&self.code)
                    .await?
                    .ok_or(LobbyError::Closed)?,
            ),
        }
        Ok(())
    }

    /// What has changed since the last call.
    pub(super) fn take_events(&mut self) -> Vec<LobbyEvent> {
        let departures = self.view.departures.drain(..);
        let mut events: Vec<_> = departures
            .map(|(id, how)| LobbyEvent::MemberLeft(id, how))
            .collect();
        let room = self.view.room(&self.code);
        if room != self.reported {
            events.extend(room.clone().map(LobbyEvent::Room));
            self.reported = room;
        }
        events
    }

    pub(super) async fn leave(mut self, closing: bool) -> Result<(), LobbyError> {
        if closing && self.view.owner() == Some(self.me) {
            self.bucket
                .delete_room(&self.code, self.view.revision)
                .await;
        }
        self.bucket.delete_member(&self.code, self.me).await?;
        // Of members who leave together, only the last sees the room empty after its own goodbye.
        while self.view.has_member(self.me) {
            self.next_entry().await?;
        }
        if self.view.record.is_some() && self.view.eldest().is_none() {
            self.bucket
                .delete_room(&self.code, self.view.revision)
                .await;
        }
        Ok(())
    }
}

fn random_code() -> Result<RoomCode, LobbyError> {
    let bits = getrandom::u32().map_err(|error| LobbyError::Setup(error.to_string()))?;
    Ok(RoomCode::from_random(bits))
}
