use std::{any::TypeId, sync::OnceLock};

use foldhash::{HashMap, HashSet};

use super::{deaths::Deaths, places::Places, strays::Strays};
use crate::ids::ObjectId;

/// A handle of any type.
pub(in super::super) type Key = (TypeId, u64);

pub(in super::super) type HandleList = Places<Key>;

/// All that the table needs of a [`Handle`](super::Handle). Every one has it.
pub trait HandleBits: Copy + 'static {
    /// The handle as a number.
    fn pack(self) -> u64;

    /// The inverse of [`pack`](Self::pack).
    fn unpack(bits: u64) -> Self;
}

pub(super) fn key<H: HandleBits>(handle: H) -> Key {
    (TypeId::of::<H>(), handle.pack())
}

/// What has been bound and unbound.
#[derive(Debug, Default)]
pub(crate) struct Rebound {
    pub(crate) objects: Vec<ObjectId>,
    /// A handle that was sent as null has an object now.
    pub(crate) has_stray: bool,
    /// A handle no longer names the object that it did.
    pub(crate) has_retired: bool,
}

/// This machine's handles, and the objects that they name. An object has at most one of each type.
#[derive(Debug, Default)]
pub struct Handles {
    objects: HashMap<Key, ObjectId>,
    /// One map for each type of handle. There are very few types.
    by_type: Vec<(TypeId, HashMap<ObjectId, u64>)>,
    changed: Rebound,
    strays: Strays,
    /// Objects that had no handle when their holders were last rewritten.
    newly_bound: Vec<ObjectId>,
    /// The same, hashed only if somebody asks. After a snapshot nobody does.
    newly_bound_set: OnceLock<HashSet<ObjectId>>,
    /// Handles that live values may still hold, with the objects that they named: those unbound
    /// since the changes were last taken, and those unbound in the round before.
    retired: [HashMap<Key, ObjectId>; 2],
    /// `None` on a machine that has the whole game.
    deaths: Option<Deaths>,
}

impl Handles {
    /// Makes `handle` name `object`, in place of whatever either was bound to.
    pub fn bind<H: HandleBits>(&mut self, object: ObjectId, handle: H) {
        let (kind, bits) = key(handle);
        let index = self.index_of(kind);
        let handles = &mut self.by_type[index].1;
        match self.objects.insert((kind, bits), object) {
            Some(previous) if previous == object => return,
            Some(previous) => {
                handles.remove(&previous);
                self.changed.objects.push(previous);
                self.changed.has_retired = true;
            }
            None => {}
        }
        if let Some(previous) = handles.insert(object, bits) {
            self.objects.remove(&(kind, previous));
            self.retired[0].insert((kind, previous), object);
            self.changed.has_retired = true;
        } else {
            self.newly_bound.push(object);
            if let Some(set) = self.newly_bound_set.get_mut() {
                set.insert(object);
            }
        }
        self.changed.objects.push(object);
        self.changed.has_stray |= !object.is_local() && self.strays.take((kind, bits));
    }

    /// Has a handle that is about to go stand for `object` in the values that hold it, until they are rewritten.
    pub(crate) fn bind_double<H: HandleBits>(&mut self, object: ObjectId, handle: H) {
        self.retired[0].insert(key(handle), object);
    }

    /// Makes room to bind `count` more handles of this type.
    pub fn reserve<H: HandleBits>(&mut self, count: usize) {
        let index = self.index_of(TypeId::of::<H>());
        self.by_type[index].1.reserve(count);
        self.objects.reserve(count);
        self.newly_bound.reserve(count);
        self.changed.objects.reserve(count);
    }

    fn index_of(&mut self, kind: TypeId) -> usize {
        let known = self.by_type.iter().position(|(it, _)| *it == kind);
        known.unwrap_or_else(|| {
            self.by_type.push((kind, HashMap::default()));
            self.by_type.len() - 1
        })
    }

    /// Forgets the object's handles of every type.
    pub(crate) fn unbind(&mut self, object: ObjectId) {
        for (kind, handles) in &mut self.by_type {
            if let Some(bits) = handles.remove(&object) {
                self.objects.remove(&(*kind, bits));
                self.retired[0].insert((*kind, bits), object);
                self.changed.objects.push(object);
                self.changed.has_retired = true;
            }
        }
    }

    /// The object's handle of this type.
    pub(crate) fn handle<H: HandleBits>(&self, object: ObjectId) -> Option<H> {
        let kind = TypeId::of::<H>();
        let (_, handles) = self.by_type.iter().find(|(it, _)| *it == kind)?;
        handles.get(&object).copied().map(H::unpack)
    }

    /// Says whether this machine has only a view. If so, it must note the deaths that it sees.
    pub(crate) fn follow_view(&mut self, is_view: bool) -> Option<&mut Deaths> {
        self.deaths = is_view.then(|| self.deaths.take().unwrap_or_default());
        self.deaths.as_mut()
    }

    /// Whether live values lack this object, although it may well be alive.
    pub(in super::super) fn is_unseen(&self, object: ObjectId) -> bool {
        let may_live = self.deaths.as_ref().is_some_and(|it| !it.contains(object));
        self.is_newly_bound(object) || may_live && !object.is_null() && !self.is_bound(object)
    }

    fn is_newly_bound(&self, object: ObjectId) -> bool {
        let hashed = || self.newly_bound.iter().copied().collect();
        self.newly_bound_set.get_or_init(hashed).contains(&object)
    }

    /// Whether live values have been given this object's handle of this type.
    pub(in super::super) fn is_shown(&self, object: ObjectId, kind: TypeId) -> bool {
        let mut maps = self.by_type.iter();
        maps.any(|(it, handles)| *it == kind && handles.contains_key(&object))
            && !self.is_newly_bound(object)
    }

    fn is_bound(&self, object: ObjectId) -> bool {
        self.by_type
            .iter()
            .any(|(_, handles)| handles.contains_key(&object))
    }

    /// The object that the handle names.
    pub(crate) fn object<H: HandleBits>(&self, handle: H) -> Option<ObjectId> {
        self.objects.get(&key(handle)).copied()
    }

    /// The object that other machines are told of in place of this handle.
    pub(super) fn sent_as(&self, handle: Key) -> ObjectId {
        let mut maps = [&self.objects].into_iter().chain(&self.retired);
        let object = maps.find_map(|map| map.get(&handle).copied());
        object.filter(|it| !it.is_local()).unwrap_or_else(|| {
            self.strays.note(handle);
            ObjectId::NULL
        })
    }

    /// Whether a handle of this type has ever been bound.
    pub(crate) fn has_type<H: HandleBits>(&self) -> bool {
        self.by_type.iter().any(|(it, _)| *it == TypeId::of::<H>())
    }

    pub(in super::super) fn objects_in(&self, list: HandleList) -> Vec<ObjectId> {
        list.items.into_iter().map(|it| self.sent_as(it)).collect()
    }

    /// A cell's objects as its live value last saw them, if any has been bound since.
    pub(in super::super) fn before_binding(&self, objects: &[ObjectId]) -> Option<Vec<ObjectId>> {
        let is_new = |object: &ObjectId| self.is_newly_bound(*object);
        let hide = |object: &ObjectId| {
            if is_new(object) {
                ObjectId::NULL
            } else {
                *object
            }
        };
        objects
            .iter()
            .any(is_new)
            .then(|| objects.iter().map(hide).collect())
    }

    /// Whether live values may have yet to follow a change to the handles.
    pub(in super::super) fn is_unsettled(&self) -> bool {
        !(self.newly_bound.is_empty() && self.retired.iter().all(HashMap::is_empty))
    }

    pub(crate) fn note_holders_rewritten(&mut self) {
        self.newly_bound = Vec::new();
        self.newly_bound_set.take();
    }

    pub(crate) fn has_changed(&self) -> bool {
        !self.changed.objects.is_empty()
    }

    /// The objects bound or unbound since the last call. Rewrite their holders before the next.
    pub(crate) fn take_changed(&mut self) -> Rebound {
        self.retired.swap(0, 1);
        self.retired[0].clear();
        std::mem::take(&mut self.changed)
    }
}
