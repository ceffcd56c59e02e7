//! What a player is to see, as the game says it and as the replica keeps it.

use std::{collections::BTreeSet, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{
    codec::Position,
    ids::{ObjectId, PlayerId, Tick},
};

/// A room, a team or a dimension: a set of objects that only some views hold.
///
/// The game chooses the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Group(pub u64);

/// The part of the world that a player is sent. See [`Context::set_view`](crate::Context::set_view).
///
/// An object is in a view if it is near enough and in a group that the view holds. One with no
/// `#[sync(location)]` is near enough to every view, and one with no [`Group`] is in every view's groups.
///
/// The default is near nothing, and holds no group.
///
/// ```
/// # use torchpass::{Group, ObjectId, View};
/// # let (pawn, tower) = (ObjectId::NULL, ObjectId::NULL);
/// const RED_TEAM: Group = Group(1);
/// let view = View::around(pawn, 60.0).and_around(tower, 90.0).and_groups([RED_TEAM]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct View {
    pub(crate) range: Range,
    pub(crate) groups: BTreeSet<Group>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Range {
    Within(Vec<Circle>),
    AnyDistance,
    /// In any group, too.
    Everything,
}

impl Default for Range {
    fn default() -> Self {
        Self::Within(Vec::new())
    }
}

/// With three axes, a sphere.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Circle {
    pub(crate) around: ObjectId,
    pub(crate) radius: f64,
    /// Where that object was when it went.
    pub(crate) last: Option<Whereabouts>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Whereabouts {
    pub(crate) position: Option<Position>,
    /// Its own, and its ancestors'.
    pub(crate) groups: Vec<Group>,
}

impl View {
    /// What is within `radius` of an object, in that object's group or in none.
    ///
    /// What has come in stays until it is a tenth further out, so that it does not flicker. If the object
    /// goes, the view stays where that last was.
    pub fn around(object: impl Into<ObjectId>, radius: impl Into<f64>) -> Self {
        Self::default().and_around(object, radius)
    }

    /// What is in these groups or in none, at any distance.
    pub fn groups(groups: impl IntoIterator<Item = Group>) -> Self {
        Self {
            range: Range::AnyDistance,
            groups: groups.into_iter().collect(),
        }
    }

    /// All that the game does not [veto](crate::MigratableHooks::is_visible_to), as for a spectator.
    pub fn everything() -> Self {
        Self {
            range: Range::Everything,
            groups: BTreeSet::new(),
        }
    }

    /// Adds what is near one more object. A view of [`groups`](Self::groups) is narrowed to that.
    pub fn and_around(mut self, object: impl Into<ObjectId>, radius: impl Into<f64>) -> Self {
        let circle = Circle {
            around: object.into(),
            radius: radius.into(),
            last: None,
        };
        match &mut self.range {
            Range::Within(circles) => circles.push(circle),
            Range::AnyDistance => self.range = Range::Within(vec![circle]),
            Range::Everything => {}
        }
        self
    }

    /// Adds these groups. What is in them must still be near enough.
    pub fn and_groups(mut self, groups: impl IntoIterator<Item = Group>) -> Self {
        self.groups.extend(groups);
        self
    }

    pub(crate) fn circles(&self) -> &[Circle] {
        match &self.range {
            Range::Within(circles) => circles,
            Range::AnyDistance | Range::Everything => &[],
        }
    }

    pub(crate) fn circles_mut(&mut self) -> &mut [Circle] {
        match &mut self.range {
            Range::Within(circles) => circles,
            Range::AnyDistance | Range::Everything => &mut [],
        }
    }

    /// Takes what `old` knows of where objects went, for a game that goes on naming one that is gone.
    pub(crate) fn remember(&mut self, old: &Self) {
        for lost in old.circles().iter().filter(|it| it.last.is_some()) {
            let same = self
                .circles_mut()
                .iter_mut()
                .filter(|it| it.around == lost.around);
            same.for_each(|circle| circle.last.clone_from(&lost.last));
        }
    }
}

/// Why a game's players are each sent their own part of it. It only ever rises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Filter {
    /// Objects have groups or vetoes. A player with no view sees at any distance.
    Objects,
    /// Someone has been given a view. A player with none is near nothing.
    Views,
}

/// Those who saw an object go. A later host still owes them its last calls, and word that it died.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Witnesses {
    pub(crate) tick: Tick,
    /// Each by its `order` in the roster.
    pub(crate) players: Vec<u64>,
}

/// An heir's copy of the whole game, in a game with [views](View).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Backup {
    /// Who holds it.
    pub heir: PlayerId,
    /// The most play that would be lost if the game went on from it. `None` until the first has arrived.
    pub age: Option<Duration>,
    /// Whether it is [late](crate::Event::BackupLate).
    pub is_late: bool,
}
