use std::any::TypeId;

use foldhash::{HashMap, HashSet};

use super::{HandleList, RewriteRefs};
use crate::ids::ObjectId;

/// A name for an object that holds on one machine only, such as an index or a slot-map key.
///
/// In a synced field or an RPC's argument, a handle that is bound to an object arrives as each
/// machine's own handle for that object. Prefer [`Ref`](crate::Ref), which needs no binding.
///
/// ```
/// use torchpass::{Handle, RewriteRefs};
///
/// #[derive(RewriteRefs, Clone, Copy)]
/// struct Body(u32);
///
/// impl Handle for Body {
///     fn null() -> Self {
///         Self(u32::MAX)
///     }
///     fn to_bits(self) -> u64 {
///         self.0.into()
///     }
///     fn from_bits(bits: u64) -> Self {
///         Self(bits as u32)
///     }
/// }
/// ```
pub trait Handle: RewriteRefs + Copy {
    /// The handle that names nothing.
    fn null() -> Self;

    /// The handle as a number. Different handles give different numbers.
    fn to_bits(self) -> u64;

    /// The inverse of [`to_bits`](Self::to_bits).
    fn from_bits(bits: u64) -> Self;

    /// A handle, never null, that stands for a small number while a value travels.
    ///
    /// Override this and [`ordinal`](Self::ordinal) if small numbers are not valid bits.
    fn from_ordinal(ordinal: u32) -> Self {
        let bits = u64::from(ordinal);
        Self::from_bits(bits + u64::from(bits >= Self::null().to_bits()))
    }

    /// The inverse of [`from_ordinal`](Self::from_ordinal). The handle may come from another player.
    fn ordinal(self) -> Option<u32> {
        let bits = self.to_bits();
        u32::try_from(bits - u64::from(bits > Self::null().to_bits())).ok()
    }
}

/// A handle of any type.
pub(in super::super) type Key = (TypeId, u64);

pub(super) fn key<H: Handle>(handle: H) -> Key {
    (TypeId::of::<H>(), handle.to_bits())
}

/// This machine's handles, and the objects that they name. An object has at most one of each type.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Handles {
    objects: HashMap<Key, ObjectId>,
    /// One map for each type of handle. There are very few types.
    by_type: Vec<(TypeId, HashMap<ObjectId, u64>)>,
    changed: Vec<ObjectId>,
    /// Objects that had no handle when their holders were last rewritten.
    newly_bound: HashSet<ObjectId>,
    /// Handles that live values may still hold, with the objects that they named: those unbound
    /// since the changes were last taken, and those unbound in the round before.
    retired: [HashMap<Key, ObjectId>; 2],
}

impl Handles {
    /// Makes `handle` name `object`, in place of whatever either was bound to.
    pub fn bind<H: Handle>(&mut self, object: ObjectId, handle: H) {
        let (kind, bits) = key(handle);
        let known = self.by_type.iter().position(|(it, _)| *it == kind);
        let index = known.unwrap_or_else(|| {
            self.by_type.push((kind, HashMap::default()));
            self.by_type.len() - 1
        });
        let handles = &mut self.by_type[index].1;
        match self.objects.insert((kind, bits), object) {
            Some(previous) if previous == object => return,
            Some(previous) => {
                handles.remove(&previous);
                self.changed.push(previous);
            }
            None => {}
        }
        if let Some(previous) = handles.insert(object, bits) {
            self.objects.remove(&(kind, previous));
            self.retired[0].insert((kind, previous), object);
        } else {
            self.newly_bound.insert(object);
        }
        self.changed.push(object);
    }

    /// Forgets the object's handles of every type.
    pub fn unbind(&mut self, object: ObjectId) {
        for (kind, handles) in &mut self.by_type {
            if let Some(bits) = handles.remove(&object) {
                self.objects.remove(&(*kind, bits));
                self.retired[0].insert((*kind, bits), object);
                self.changed.push(object);
            }
        }
    }

    /// The object's handle of this type.
    pub fn handle<H: Handle>(&self, object: ObjectId) -> Option<H> {
        let kind = TypeId::of::<H>();
        let (_, handles) = self.by_type.iter().find(|(it, _)| *it == kind)?;
        handles.get(&object).copied().map(H::from_bits)
    }

    /// The object that the handle names.
    pub fn object<H: Handle>(&self, handle: H) -> Option<ObjectId> {
        self.objects.get(&key(handle)).copied()
    }

    /// The object that other machines are told of in place of this handle.
    pub(super) fn sent_as(&self, handle: Key) -> ObjectId {
        let mut maps = [&self.objects].into_iter().chain(&self.retired);
        let object = maps.find_map(|map| map.get(&handle).copied());
        object.filter(|it| !it.is_local()).unwrap_or_default()
    }

    pub(in super::super) fn objects_in(&self, list: HandleList) -> Vec<ObjectId> {
        list.items.into_iter().map(|it| self.sent_as(it)).collect()
    }

    /// A cell's objects as its live value last saw them, if any has been bound since.
    pub(in super::super) fn before_binding(&self, objects: &[ObjectId]) -> Option<Vec<ObjectId>> {
        let is_new = |object: &ObjectId| self.newly_bound.contains(object);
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

    pub(crate) fn note_holders_rewritten(&mut self) {
        self.newly_bound = HashSet::default();
    }

    pub(crate) fn has_changed(&self) -> bool {
        !self.changed.is_empty()
    }

    /// The objects bound or unbound since the last call. Rewrite their holders before the next.
    pub(crate) fn take_changed(&mut self) -> Vec<ObjectId> {
        self.retired.swap(0, 1);
        self.retired[0].clear();
        std::mem::take(&mut self.changed)
    }
}
