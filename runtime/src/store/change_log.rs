//! Which components of one type have changed since the game last asked.

use super::ByObject;
use crate::ids::ObjectId;

#[derive(Clone, Copy)]
enum Change {
    /// It was not there when the game last asked.
    Added,
    WrittenOrRemoved,
}

/// It holds at most the components that are there now, and those that were when it was begun.
#[derive(Default)]
pub(super) struct ChangeLog(ByObject<Change>);

impl ChangeLog {
    pub(super) fn note_added(&mut self, object: ObjectId) {
        self.0.enlist(object, Change::Added);
    }

    pub(super) fn note_written(&mut self, object: ObjectId) {
        self.0.enlist(object, Change::WrittenOrRemoved);
    }

    /// One that the game never heard of is forgotten, which is what bounds the log.
    pub(super) fn note_removed(&mut self, object: ObjectId) {
        match self.0.get(object) {
            Some(Change::Added) => drop(self.0.swap_remove(object)),
            _ => self.note_written(object),
        }
    }

    pub(super) fn objects(&self) -> &[ObjectId] {
        self.0.objects()
    }
}
