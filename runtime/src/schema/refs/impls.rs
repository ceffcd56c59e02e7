//! [`RewriteRefs`] for the standard library's types and our own.

use std::{
    any::TypeId,
    borrow::Cow,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet, LinkedList, VecDeque},
    hash::{BuildHasher, Hash},
    marker::PhantomData,
    mem,
    num::NonZero,
    sync::Arc,
    time::Duration,
};

use super::{RefRewriter, RewriteRefs};
use crate::ids::{
    AssetPath, Epoch, GameTime, ObjectId, PlayerId, Ref, RequestId, SessionId, Tick, TimeSince,
    TimeUntil, TimerId,
};

macro_rules! without_handles {
    ($($(for<$parameter:ident>)? ($type:ty))*) => {$(
        impl<$($parameter: 'static)?> RewriteRefs for $type {
            const HOLDS_HANDLES: bool = false;

            fn rewrite_refs(&mut self, _: &mut RefRewriter<'_>) {}
        }
    )*};
}

without_handles! {
    (()) (bool) (char) (f32) (f64) (str) (String) (Cow<'static, str>) (Duration)
    (i8) (i16) (i32) (i64) (i128) (isize) (u8) (u16) (u32) (u64) (u128) (usize)
    (NonZero<i8>) (NonZero<i16>) (NonZero<i32>) (NonZero<i64>) (NonZero<i128>) (NonZero<isize>)
    (NonZero<u8>) (NonZero<u16>) (NonZero<u32>) (NonZero<u64>) (NonZero<u128>) (NonZero<usize>)
    (AssetPath) (Epoch) (GameTime) (ObjectId) (PlayerId) (RequestId) (SessionId) (Tick)
    (TimeSince) (TimeUntil) (TimerId)
    for<T> (Ref<T>)
    for<T> (PhantomData<T>)
}

impl<T: RewriteRefs> RewriteRefs for Option<T> {
    const HOLDS_HANDLES: bool = T::HOLDS_HANDLES;

    fn rewrite_refs(&mut self, refs: &mut RefRewriter<'_>) {
        // A struct with a missing handle still holds other data, so only a bare handle goes.
        if let Some(value) = self
            && refs.missing_in(value) == Some(TypeId::of::<T>())
        {
            *self = None;
        }
    }
}

impl<T: RewriteRefs, E: RewriteRefs> RewriteRefs for Result<T, E> {
    const HOLDS_HANDLES: bool = T::HOLDS_HANDLES || E::HOLDS_HANDLES;

    fn rewrite_refs(&mut self, refs: &mut RefRewriter<'_>) {
        match self {
            Ok(value) => value.rewrite_refs(refs),
            Err(error) => error.rewrite_refs(refs),
        }
    }
}

impl<T: RewriteRefs + ?Sized> RewriteRefs for Box<T> {
    const HOLDS_HANDLES: bool = T::HOLDS_HANDLES;

    fn rewrite_refs(&mut self, refs: &mut RefRewriter<'_>) {
        T::rewrite_refs(self, refs);
    }
}

impl<T: RewriteRefs + Clone> RewriteRefs for Arc<T> {
    const HOLDS_HANDLES: bool = T::HOLDS_HANDLES;

    fn rewrite_refs(&mut self, refs: &mut RefRewriter<'_>) {
        if T::HOLDS_HANDLES {
            Self::make_mut(self).rewrite_refs(refs);
        }
    }
}

macro_rules! lists {
    ($($(for<const $len:ident>)? ($type:ty))*) => {$(
        impl<T: RewriteRefs, $(const $len: usize)?> RewriteRefs for $type {
            const HOLDS_HANDLES: bool = T::HOLDS_HANDLES;

            fn rewrite_refs(&mut self, refs: &mut RefRewriter<'_>) {
                for item in self {
                    item.rewrite_refs(refs);
                }
            }
        }
    )*};
}

lists!(([T]) (Vec<T>) (VecDeque<T>) (LinkedList<T>) for<const N> ([T; N]));

fn rewrite_keys<K: RewriteRefs>(
    keys: impl IntoIterator<Item = K>,
    refs: &mut RefRewriter<'_>,
) -> impl Iterator<Item = K> {
    let keys = keys.into_iter();
    keys.filter_map(|mut key| refs.key(&mut key).then_some(key))
}

fn rewrite_entries<K: RewriteRefs, V: RewriteRefs>(
    entries: impl IntoIterator<Item = (K, V)>,
    refs: &mut RefRewriter<'_>,
) -> impl Iterator<Item = (K, V)> {
    entries.into_iter().filter_map(|(mut key, mut value)| {
        refs.key(&mut key).then(|| {
            value.rewrite_refs(refs);
            (key, value)
        })
    })
}

impl<K: RewriteRefs + Ord> RewriteRefs for BTreeSet<K> {
    const HOLDS_HANDLES: bool = K::HOLDS_HANDLES;

    fn rewrite_refs(&mut self, refs: &mut RefRewriter<'_>) {
        if Self::HOLDS_HANDLES {
            *self = rewrite_keys(mem::take(self), refs).collect();
        }
    }
}

impl<K: RewriteRefs + Ord, V: RewriteRefs> RewriteRefs for BTreeMap<K, V> {
    const HOLDS_HANDLES: bool = K::HOLDS_HANDLES || V::HOLDS_HANDLES;

    fn rewrite_refs(&mut self, refs: &mut RefRewriter<'_>) {
        if Self::HOLDS_HANDLES {
            *self = rewrite_entries(mem::take(self), refs).collect();
        }
    }
}

impl<K: RewriteRefs + Eq + Hash, S: BuildHasher + 'static> RewriteRefs for HashSet<K, S> {
    const HOLDS_HANDLES: bool = K::HOLDS_HANDLES;

    fn rewrite_refs(&mut self, refs: &mut RefRewriter<'_>) {
        if Self::HOLDS_HANDLES {
            let keys: Vec<_> = rewrite_keys(self.drain(), refs).collect();
            self.extend(keys);
        }
    }
}

impl<K, V, S> RewriteRefs for HashMap<K, V, S>
where
    K: RewriteRefs + Eq + Hash,
    V: RewriteRefs,
    S: BuildHasher + 'static,
{
    const HOLDS_HANDLES: bool = K::HOLDS_HANDLES || V::HOLDS_HANDLES;

    fn rewrite_refs(&mut self, refs: &mut RefRewriter<'_>) {
        if Self::HOLDS_HANDLES {
            let entries: Vec<_> = rewrite_entries(self.drain(), refs).collect();
            self.extend(entries);
        }
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: RewriteRefs, $($rest: RewriteRefs),*> RewriteRefs for ($first, $($rest),*) {
            const HOLDS_HANDLES: bool = $first::HOLDS_HANDLES $(|| $rest::HOLDS_HANDLES)*;

            #[expect(non_snake_case, reason = "each item is named after its type")]
            fn rewrite_refs(&mut self, refs: &mut RefRewriter<'_>) {
                let ($first, $($rest),*) = self;
                $first.rewrite_refs(refs);
                $($rest.rewrite_refs(refs);)*
            }
        }

        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);
