//! How a derived field is reached inside its component.

use std::{any::Any, borrow::Cow, mem};

use super::{LiveRow, OldValues, access::Access, assign, column};
use crate::{
    codec::{Synced, same_cell},
    schema::{FieldInfo, FieldSpec, Handles},
};

/// A field in a component, seen as the type in which it travels.
pub trait Place: Copy + Send + Sync + 'static {
    /// The type in which it travels.
    type Wire;

    /// Whether it travels entry by entry, unless it holds handles.
    const IS_BY_ENTRY: bool = false;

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

/// A field without handles, whose cell is its value.
#[derive(Clone, Copy)]
struct Plain<P>(P);

impl<P: Place<Wire: Synced>> Access for Plain<P> {
    type Cell = P::Wire;

    #[inline]
    fn read<'a>(self, live: &'a dyn Any, _: &Handles) -> Cow<'a, P::Wire> {
        self.0.wire(live)
    }

    #[inline]
    fn restore(
        self,
        cell: &P::Wire,
        live: &mut dyn Any,
        _: &Handles,
        old: Option<&mut OldValues>,
    ) -> bool {
        let differs = !same_cell(cell, &self.0.wire(live));
        if differs {
            self.0.store(Cow::Borrowed(cell), live, old);
        }
        differs
    }

    fn overwrite(self, cells: &[P::Wire], rows: &mut [LiveRow<'_>], _: &Handles) -> bool {
        self.0.store_each(cells, rows);
        true
    }

    fn boxed(self, cell: P::Wire, _: &Handles) -> Box<dyn Any + Send> {
        self.0.boxed(cell)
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
