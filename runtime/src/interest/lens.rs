//! A view as it lies on the world in one tick.

use std::collections::BTreeSet;

use super::atlas::Atlas;
use crate::{
    codec::Position,
    ids::ObjectId,
    replica::{Group, Range, View, Whereabouts},
};

/// What has come into a circle stays until it is this much further out.
pub(super) const MARGIN: f64 = 1.1;

/// As remotenesses: the middle, whose priority is well above the rest's, the edge, and the margin's.
const RINGS: [f64; 3] = [0.25, 1.0, MARGIN * MARGIN];

#[derive(Default)]
pub(crate) struct Lens {
    /// `None` for any distance.
    pub(super) discs: Option<Vec<Disc>>,
    /// `None` for all of them.
    pub(super) groups: Option<BTreeSet<Group>>,
    /// The living objects that it is around.
    anchors: Vec<(ObjectId, Whereabouts)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Disc {
    pub(super) center: Position,
    pub(super) radius: f64,
}

impl Disc {
    /// `None` for numbers that only a damaged file or a broken peer would give.
    fn new(center: Position, radius: f64) -> Option<Self> {
        let is_sound = radius >= 0.0 && center.iter().all(|axis| axis.is_finite());
        is_sound.then_some(Self {
            center,
            radius: radius.min(f32::MAX.into()),
        })
    }

    #[inline]
    fn distance_squared(self, position: Position) -> f64 {
        let [x, y, z] = [0, 1, 2].map(|axis| position[axis] - self.center[axis]);
        x * x + y * y + z * z
    }

    /// The square of the distance to `position`, in radii.
    #[inline]
    pub(super) fn remoteness(self, position: Position) -> f64 {
        self.distance_squared(position) / (self.radius * self.radius).max(f64::MIN_POSITIVE)
    }

    fn is_crossed(self, moves: &[[Position; 2]]) -> bool {
        let well_outside = 2.0 * self.radius * self.radius;
        let rings_around = |position| {
            let remoteness = self.remoteness(position);
            RINGS.map(|ring| remoteness <= ring)
        };
        moves.iter().any(|&[from, to]| {
            (self.distance_squared(from) <= well_outside)
                | (self.distance_squared(to) <= well_outside)
                && rings_around(from) != rings_around(to)
        })
    }
}

impl Lens {
    pub(super) fn new(view: &View, atlas: &Atlas) -> Self {
        let (mut discs, mut groups, mut anchors) = (Vec::new(), view.groups.clone(), Vec::new());
        for circle in view.circles() {
            let living = atlas.whereabouts(circle.around);
            if let Some(it) = living.as_ref().or(circle.last.as_ref()) {
                discs.extend(
                    it.position
                        .and_then(|center| Disc::new(center, circle.radius)),
                );
                groups.extend(&it.groups);
            }
            anchors.extend(living.map(|it| (circle.around, it)));
        }
        Self {
            discs: matches!(view.range, Range::Within(_)).then_some(discs),
            groups: (view.range != Range::Everything).then_some(groups),
            anchors,
        }
    }

    #[inline]
    pub(super) fn holds(&self, group: Option<Group>) -> bool {
        group
            .zip(self.groups.as_ref())
            .is_none_or(|(group, groups)| groups.contains(&group))
    }

    /// Whether it shows what `earlier` did before these moves, and with much the same priorities.
    pub(super) fn shows_the_same(&self, earlier: &Self, moves: &[[Position; 2]]) -> bool {
        (&self.discs, &self.groups) == (&earlier.discs, &earlier.groups)
            && !self
                .discs
                .iter()
                .flatten()
                .any(|disc| disc.is_crossed(moves))
    }

    /// The objects that it was around and that have gone since, each with where it was.
    pub(super) fn lost_anchors(
        &self,
        atlas: &Atlas,
    ) -> impl Iterator<Item = &(ObjectId, Whereabouts)> {
        self.anchors
            .iter()
            .filter(|(object, _)| atlas.find(*object).is_none())
    }
}
