//! A replica that is only one player's view, and the whole game that an heir keeps beside it.

use std::mem;

use serde_bytes::Bytes;

use super::{Audience, Changes, Delta, Extent, Replica, Secrets, Since};
use crate::{
    codec::{CodecError, Limits},
    ids::{ObjectId, PlayerId},
};

impl Replica {
    pub(crate) fn is_view(&self) -> bool {
        self.extent != Extent::Game
    }

    /// Whether some smooth fields of this view are waiting for bandwidth, and so have not stopped.
    pub(crate) fn is_thinned(&self) -> bool {
        self.extent == Extent::View { is_thinned: true }
    }

    /// Whether an object that was in this view has gone from it without dying there.
    pub(crate) fn has_left_view(&self, object: ObjectId) -> bool {
        self.is_view()
            && !object.is_always_seen()
            && !self.has_object(object)
            && self.session.deaths.get(&object).is_none()
    }

    /// The replica that this machine would host from: this one, or a view's backup.
    pub(crate) fn game(&self) -> Option<&Self> {
        match self.extent {
            Extent::Game => Some(self),
            Extent::View { .. } => self.backup.as_deref().filter(|it| it.version.is_some()),
        }
    }

    /// Whether this machine could host with nothing lost but time.
    pub(crate) fn is_whole(&self) -> bool {
        self.game().is_some_and(|game| !game.lacks_secrets())
    }

    /// On the host: backups have been made of this tick.
    pub(crate) fn mark_backed_up(&mut self) {
        let tick = self.tick();
        self.tables
            .iter_mut()
            .flat_map(|table| &mut table.columns)
            .for_each(|column| column.cells.mark(tick));
    }

    /// The replica that a view's backups are applied to.
    pub(crate) fn backup_mut(&mut self) -> &mut Self {
        self.backup
            .get_or_insert_with(|| Box::new(Self::new(self.catalog.clone())))
    }

    /// Puts a view's backup in its place. Returns what that changes, unless this is no view.
    pub(crate) fn restore_backup(&mut self, me: PlayerId) -> Result<Option<Changes>, CodecError> {
        let Some(mut backup) = self.backup.take().filter(|it| it.version.is_some()) else {
            return Ok(None);
        };
        let changes = self.copy(&backup, me)?;
        // Only the backup has the stamps by which the other heirs can be sent a delta.
        self.change_places(&mut backup);
        Ok(Some(changes))
    }

    /// Makes a backup of a whole replica that is about to become a view, as an old host's does.
    pub(super) fn keep_as_backup(&mut self, me: PlayerId) -> Result<(), CodecError> {
        if !self.is_view() && self.version.is_some() && self.is_whole() {
            let mut backup = Box::new(Self::new(self.catalog.clone()));
            backup.copy(self, me)?;
            self.change_places(&mut backup);
            self.backup = Some(backup);
        }
        Ok(())
    }

    /// One who is no heir keeps its backup only until an heir has taken its place.
    pub(super) fn review_backup(&mut self, me: PlayerId) {
        let heirs = self.session.heirs();
        let mut backups = self.session.backups.iter();
        let is_relieved = !heirs.contains(&me)
            && (heirs.is_empty() || backups.any(|(_, it)| it.age.is_some() && !it.is_late));
        // A view that is behind its backup may not yet say that this player is an heir.
        let versions = self.game().and_then(Self::version).zip(self.version);
        let is_ahead =
            versions.is_some_and(|(backup, view)| backup.term == view.term && backup > view);
        if !self.is_view() || is_relieved && !is_ahead {
            self.backup = None;
        }
    }

    /// Becomes equal to `other`, slot for slot, as by a snapshot.
    fn copy(&mut self, other: &Self, me: PlayerId) -> Result<Changes, CodecError> {
        let chunk = |audience| other.chunk(Since::tick(None), audience);
        let chunks = [chunk(Audience::Anyone)?, chunk(Audience::Whole)?];
        let chunks = chunks
            .iter()
            .filter(|it| !it.is_empty())
            .map(|it| Bytes::new(it));
        let snapshot = Delta {
            base: None,
            secrets: Secrets::All,
            chunks: chunks.collect(),
        };
        self.unweighed = Default::default();
        let changes = self.apply(
            &snapshot,
            (other.version.unwrap_or_default(), other.time),
            None,
            me,
            &Limits::NONE,
        );
        self.unweighed = Default::default();
        changes
    }

    /// The counts of traffic stay, since they are this machine's.
    fn change_places(&mut self, other: &mut Self) {
        mem::swap(self, other);
        let [ours, theirs] =
            [&*self, &*other].map(|it| it.tables.iter().flat_map(|table| &table.columns));
        ours.zip(theirs)
            .for_each(|(ours, theirs)| ours.traffic.swap(&theirs.traffic));
    }
}
