//! Asks whether a type is or contains a player or a timer, whatever alias names it.
//!
//! A bound cannot say "in the key or in the value", so [`Holds`] follows one path through the forks
//! of a type, and [`Search`] is a ladder that tries each path in turn.

use std::{
    cell::{Cell, RefCell},
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque},
    marker::PhantomData,
    ops::Deref,
    sync::{Arc, Mutex, OnceLock, RwLock},
};

use super::{Quiet, Warn, never};
use crate::ids::{PlayerId, TimeSince, TimeUntil};

/// Stands for `PlayerId`.
pub enum Players {}

/// Stands for `TimeUntil` and `TimeSince`.
pub enum Timers {}

/// At a fork, take the map's key or the tuple's first element.
pub enum Left {}

/// At a fork, take the map's value or the rest of the tuple.
pub enum Right {}

/// There is a `What` at the end of this path, which is a list such as `(Left, (Right, ()))`.
pub trait Holds<What, Path> {}

impl<Path> Holds<Players, Path> for PlayerId {}
impl<Path> Holds<Timers, Path> for TimeUntil {}
impl<Path> Holds<Timers, Path> for TimeSince {}

macro_rules! containers {
    ($($container:ty),*) => {
        $(impl<What, Path, T: Holds<What, Path>> Holds<What, Path> for $container {})*
    };
}

containers! {
    &T, &mut T, Option<T>, Vec<T>, VecDeque<T>, LinkedList<T>, BTreeSet<T>, BinaryHeap<T>, Reverse<T>, [T],
    Box<T>, Box<[T]>, Arc<T>, Arc<[T]>, Cell<T>, RefCell<T>, Mutex<T>, RwLock<T>, OnceLock<T>, (T,)
}

impl<What, Path, T: Holds<What, Path>, const N: usize> Holds<What, Path> for [T; N] {}
impl<What, Path, T: Holds<What, Path>, S> Holds<What, Path> for HashSet<T, S> {}

macro_rules! forks {
    ($(<$($param:ident),*> $fork:ty => $left:ty, $right:ty;)*) => {$(
        impl<What, Path, $($param),*> Holds<What, (Left, Path)> for $fork
        where
            $left: Holds<What, Path>,
        {
        }

        impl<What, Path, $($param),*> Holds<What, (Right, Path)> for $fork
        where
            $right: Holds<What, Path>,
        {
        }
    )*};
}

forks! {
    <K, V, S> HashMap<K, V, S> => K, V;
    <K, V> BTreeMap<K, V> => K, V;
    <A, B> (A, B) => A, B;
    <A, B, C> (A, B, C) => A, (B, C);
    <A, B, C, D> (A, B, C, D) => (A, B), (C, D);
}

/// Whether a `T` holds a `What` on the path with this number, or a later one.
pub struct Search<T: ?Sized, What, const RUNG: u8>(PhantomData<(What, T)>);

/// Asks whether a `T` is or contains a `What`.
pub fn holds<What, T: ?Sized>() -> Search<T, What, 0> {
    never()
}

impl Warn {
    /// Asks whether the field is or contains a `What`.
    pub fn and_holds<What, Field: ?Sized>(self, _: *const Field) -> Search<Field, What, 0> {
        never()
    }
}

impl Quiet {
    /// No, without looking at the field, whose type may not be known yet.
    pub fn and_holds<What, Field: ?Sized>(self, _: *const Field) -> Self {
        self
    }
}

type Turns<First, Second, Third> = (First, (Second, (Third, ())));

macro_rules! rungs {
    ($($rung:literal => $bound:path,)*) => {$(
        impl<T: $bound + ?Sized, What> Search<T, What, $rung> {
            /// Yes.
            pub fn torchpass_answer(&self) -> Warn {
                Warn
            }
        }

        impl<T: ?Sized, What> Deref for Search<T, What, $rung> {
            type Target = Search<T, What, { $rung + 1 }>;

            fn deref(&self) -> &Self::Target {
                never()
            }
        }
    )*};
}

rungs! {
    0 => Holds<What, Turns<Left, Left, Left>>,
    1 => Holds<What, Turns<Left, Left, Right>>,
    2 => Holds<What, Turns<Left, Right, Left>>,
    3 => Holds<What, Turns<Left, Right, Right>>,
    4 => Holds<What, Turns<Right, Left, Left>>,
    5 => Holds<What, Turns<Right, Left, Right>>,
    6 => Holds<What, Turns<Right, Right, Left>>,
    7 => Holds<What, Turns<Right, Right, Right>>,
    // Other crates' lists and maps, such as Bevy's.
    8 => IntoIterator<Item: Holds<What, Turns<Left, Left, Left>>>,
    9 => IntoIterator<Item: Holds<What, Turns<Right, Left, Left>>>,
}

impl<T: ?Sized, What> Search<T, What, 10> {
    /// No.
    pub fn torchpass_answer(&self) -> Quiet {
        Quiet
    }
}
