//! How a derived field is reached inside its component.

use std::{any::Any, borrow::Cow, mem};

use super::{LiveRow, OldValues, access::Plain, by_entry, column};
use crate::{
    codec::Synced,
    schema::{Collection, FieldInfo, FieldSpec},
};

/// A field in a component, seen as the type in which it travels.
pub trait Place: Copy + Send + Sync + 'static {
    /// The type in which it travels.
    type Wire;

    /// Reads the field.
    fn wire(self, live: &dyn Any) -> Cow<'_, Self::Wire>
    where
        Self::Wire: Synced;

    /// Writes the field, and gives `old` what it held.
    fn store(self, wire: Cow<'_, Self::Wire>, live: &mut dyn Any, old: Option<&mut OldValues>)
    where
        Self::Wire: Synced;

    /// Writes the field of each row, from the value at its slot.
    fn store_each(self, wires: &[Self::Wire], rows: &mut [LiveRow<'_>])
    where
        Self::Wire: Synced,
    {
        for (slot, live) in rows {
            self.store(Cow::Borrowed(&wires[slot.index()]), *live, None);
        }
    }

    /// The value that the field would hold.
    fn boxed(self, wire: Self::Wire) -> Box<dyn Any + Send>
    where
        Self::Wire: Synced;

    /// Describes the field, which holds no handles.
    fn describe(self, spec: &FieldSpec, blank: &dyn Any) -> FieldInfo
    where
        Self::Wire: Synced,
    {
        column::field(spec, Plain(self), blank)
    }
}

/// A field that travels as it is.
pub struct Direct<F> {
    pub(in super::super) get: fn(&dyn Any) -> &F,
    pub(in super::super) get_mut: fn(&mut dyn Any) -> &mut F,
}

impl<F: 'static> Place for Direct<F> {
    type Wire = F;

    #[inline]
    fn wire(self, live: &dyn Any) -> Cow<'_, F>
    where
        F: Synced,
    {
        Cow::Borrowed((self.get)(live))
    }

    #[inline]
    fn store(self, wire: Cow<'_, F>, live: &mut dyn Any, old: Option<&mut OldValues>)
    where
        F: Synced,
    {
        let field = (self.get_mut)(live);
        match old {
            Some(old) => old.push(Box::new(mem::replace(field, wire.into_owned()))),
            None => assign(field, wire),
        }
    }

    fn store_each(self, wires: &[F], rows: &mut [LiveRow<'_>])
    where
        F: Synced,
    {
        if let [(slot, live)] = rows {
            return (self.get_mut)(*live).clone_from(&wires[slot.index()]);
        }
        // With no calls between them, the writes wait for memory together rather than in turn.
        let mut fields = Vec::with_capacity(rows.len());
        for (slot, live) in rows {
            fields.push(((self.get_mut)(*live), &wires[slot.index()]));
        }
        for (field, wire) in fields {
            field.clone_from(wire);
        }
    }

    fn boxed(self, wire: F) -> Box<dyn Any + Send>
    where
        F: Synced,
    {
        Box::new(wire)
    }
}

/// Overwrites `target`, reusing its allocations if `value` has to be cloned.
#[inline]
pub(super) fn assign<T: Clone>(target: &mut T, value: Cow<'_, T>) {
    match value {
        Cow::Borrowed(value) => target.clone_from(value),
        Cow::Owned(value) => *target = value,
    }
}

/// A field with `with = module`.
pub struct Converted<F, W> {
    pub(in super::super) field: Direct<F>,
    pub(in super::super) to_wire: fn(&F) -> W,
    pub(in super::super) from_wire: fn(W) -> F,
}

impl<F: Send + 'static, W: 'static> Place for Converted<F, W> {
    type Wire = W;

    #[inline]
    fn wire(self, live: &dyn Any) -> Cow<'_, W>
    where
        W: Synced,
    {
        Cow::Owned((self.to_wire)((self.field.get)(live)))
    }

    #[inline]
    fn store(self, wire: Cow<'_, W>, live: &mut dyn Any, old: Option<&mut OldValues>)
    where
        W: Synced,
    {
        let value = (self.from_wire)(wire.into_owned());
        let previous = mem::replace((self.field.get_mut)(live), value);
        if let Some(old) = old {
            old.push(Box::new(previous));
        }
    }

    fn boxed(self, wire: W) -> Box<dyn Any + Send>
    where
        W: Synced,
    {
        Box::new((self.from_wire)(wire))
    }
}

/// A `SyncMap` or a `SyncVec`.
#[derive(Clone)]
pub struct ByEntry<C>(pub(in super::super) Direct<C>);

impl<C: Collection> Place for ByEntry<C> {
    type Wire = C;

    fn wire(self, live: &dyn Any) -> Cow<'_, C> {
        self.0.wire(live)
    }

    fn store(self, wire: Cow<'_, C>, live: &mut dyn Any, old: Option<&mut OldValues>) {
        self.0.store(wire, live, old);
    }

    fn boxed(self, wire: C) -> Box<dyn Any + Send> {
        self.0.boxed(wire)
    }

    fn describe(self, spec: &FieldSpec, blank: &dyn Any) -> FieldInfo {
        by_entry::field(spec, self.0, blank)
    }
}

impl<C: Clone> Copy for ByEntry<C> {}

// Written out because the derives would ask the same of `F` and `W`.
impl<F> Clone for Direct<F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Direct<F> {}

impl<F, W> Clone for Converted<F, W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F, W> Copy for Converted<F, W> {}
