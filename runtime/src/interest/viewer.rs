//! What one player sees, from tick to tick.

use std::mem;

use foldhash::HashSet;

use super::{
    atlas::Atlas,
    grid::Area,
    lens::{Disc, Lens, MARGIN},
};
use crate::{
    ids::{ObjectId, PlayerId, Slot},
    replica::{Group, InView, Sighting},
};

/// When bandwidth is short, what is at a view's center is sent this many times as often as what is at its edge.
const CENTER_WEIGHT: f32 = 3.0;

/// The game's own word on whether the player may see an object.
pub(crate) type Veto<'a> = &'a mut dyn FnMut(ObjectId) -> bool;

#[derive(Default)]
pub(super) struct Viewer {
    lens: Lens,
    in_view: InView,
    /// The atlas's entry for each of those that are seen.
    entries: Vec<Slot>,
    objects: HashSet<ObjectId>,
    /// Whether the last survey went by the lens and the atlas alone.
    is_plain: bool,
}

/// All else that decides what a player sees.
pub(super) struct Survey<'a> {
    pub(super) player: PlayerId,
    pub(super) owned: &'a [ObjectId],
    /// Whether to take all that is in a margin for seen before.
    pub(super) is_inherited: bool,
    pub(super) has_new_owners: bool,
    pub(super) atlas: &'a Atlas,
}

/// Notes on the atlas's entries, which each survey makes afresh, and which seldom need clearing.
#[derive(Default)]
pub(super) struct Marks {
    survey: u8,
    /// The last survey in which each was seen before, was judged, and is seen.
    notes: Vec<Notes>,
}

impl Marks {
    fn begin_survey(&mut self, entries: usize) {
        self.survey = self.survey.checked_add(1).unwrap_or_else(|| {
            self.notes.clear();
            1
        });
        self.notes.resize(entries, Notes::default());
    }
}

#[derive(Clone, Copy, Default)]
struct Notes {
    was_seen: u8,
    is_judged: u8,
    is_seen: u8,
}

/// One survey under way.
struct Search<'a, 'v> {
    veto: Option<Veto<'v>>,
    survey: &'a Survey<'a>,
    lens: &'a Lens,
    marks: &'a mut Marks,
    found: &'a mut Viewer,
}

impl Viewer {
    pub(super) fn lens(&self) -> &Lens {
        &self.lens
    }

    pub(super) fn in_view(&self) -> &InView {
        &self.in_view
    }

    pub(super) fn sees(&self, object: ObjectId) -> bool {
        self.objects.contains(&object)
    }

    pub(super) fn survey(
        &mut self,
        lens: Lens,
        survey: &Survey<'_>,
        veto: Option<Veto<'_>>,
        marks: &mut Marks,
    ) {
        let was_plain = mem::replace(&mut self.is_plain, veto.is_none());
        let is_still = was_plain
            && self.is_plain
            && !survey.has_new_owners
            && survey
                .atlas
                .only_moves()
                .is_some_and(|moves| lens.shows_the_same(&self.lens, moves));
        if is_still {
            self.in_view.entered.clear();
            self.in_view.left.clear();
        } else {
            self.search(&lens, survey, veto, marks);
        }
        self.lens = lens;
    }

    fn search(
        &mut self,
        lens: &Lens,
        survey: &Survey<'_>,
        veto: Option<Veto<'_>>,
        marks: &mut Marks,
    ) {
        let atlas = survey.atlas;
        let room = self.entries.len() + self.entries.len() / 8;
        let entries = mem::replace(&mut self.entries, Vec::with_capacity(room));
        let seen = mem::replace(
            &mut self.in_view,
            InView {
                seen: Vec::with_capacity(room),
                ..InView::default()
            },
        )
        .seen;
        let before = || {
            entries
                .iter()
                .zip(&seen)
                .map(|(&index, it)| (index, it.object))
        };
        marks.begin_survey(atlas.len());
        for (index, _) in before().filter(|&(index, object)| atlas.entry(index).object == object) {
            marks.notes[index.index()].was_seen = marks.survey;
        }
        Search {
            veto,
            survey,
            lens,
            marks,
            found: self,
        }
        .run();
        for (index, object) in before() {
            let Notes {
                was_seen, is_seen, ..
            } = marks.notes[index.index()];
            if was_seen.min(is_seen) != marks.survey {
                self.objects.remove(&object);
                self.in_view.left.push(object);
            }
        }
        self.objects.extend(&self.in_view.entered);
    }
}

impl Search<'_, '_> {
    fn run(mut self) {
        let Survey { atlas, owned, .. } = *self.survey;
        self.find_own(owned);
        for index in atlas.grid().in_bucket((None, Area::EveryView)) {
            self.take(index, CENTER_WEIGHT);
        }
        match &self.lens.groups {
            None => atlas.grid().all().for_each(|index| self.judge(index, 1.0)),
            Some(groups) => groups
                .iter()
                .copied()
                .map(Some)
                .chain([None])
                .for_each(|group| self.find_in(group)),
        }
        // The list grows meanwhile.
        let mut next = if atlas.has_children() { 0 } else { usize::MAX };
        while let Some(&Sighting { object, weight }) = self.found.in_view.seen.get(next) {
            for &child in atlas.children(object) {
                if self.lens.holds(atlas.entry(child).group) {
                    self.judge(child, weight);
                }
            }
            next += 1;
        }
    }

    /// A player's own objects are seen with all that carries them.
    fn find_own(&mut self, owned: &[ObjectId]) {
        let atlas = self.survey.atlas;
        let state = ObjectId::from(self.survey.player);
        for index in owned
            .iter()
            .chain([&state])
            .filter_map(|&object| atlas.find(object))
        {
            for index in Vec::from_iter(atlas.lineage(index)).into_iter().rev() {
                self.take(index, f32::INFINITY);
            }
        }
    }

    fn find_in(&mut self, group: Option<Group>) {
        let atlas = self.survey.atlas;
        let Some(discs) = &self.lens.discs else {
            return atlas
                .grid()
                .in_group(group)
                .for_each(|index| self.judge(index, 1.0));
        };
        for index in atlas.grid().in_bucket((group, Area::Anywhere)) {
            self.judge(index, 1.0);
        }
        for &disc in discs {
            self.find_near(group, disc);
        }
    }

    fn find_near(&mut self, group: Option<Group>, disc: Disc) {
        let (atlas, mut near) = (self.survey.atlas, Vec::new());
        for bucket in atlas.grid().near(group, disc.center, disc.radius * MARGIN) {
            let mut kept = near.len();
            near.resize(kept + bucket.len(), (Slot(0), 0.0));
            // With no branch to guess wrong, the reads of positions wait for memory together.
            for &entry in bucket {
                let remoteness = disc.remoteness(atlas.position(entry));
                near[kept] = (entry, remoteness);
                kept += usize::from(remoteness <= MARGIN * MARGIN);
            }
            near.truncate(kept);
        }
        for (entry, remoteness) in near {
            if self.was_seen(entry) || remoteness <= 1.0 {
                self.judge(
                    entry,
                    CENTER_WEIGHT - (CENTER_WEIGHT - 1.0) * (remoteness as f32).min(1.0).sqrt(),
                );
            }
        }
    }

    fn was_seen(&self, index: Slot) -> bool {
        self.survey.is_inherited || self.marks.notes[index.index()].was_seen == self.marks.survey
    }

    /// Takes one that is in the view, unless the game says no.
    #[inline]
    fn judge(&mut self, index: Slot, weight: f32) {
        let object = self.survey.atlas.entry(index).object;
        let is_new = mem::replace(
            &mut self.marks.notes[index.index()].is_judged,
            self.marks.survey,
        ) != self.marks.survey;
        if is_new && self.veto.as_mut().is_none_or(|allows| allows(object)) {
            self.take(index, weight);
        }
    }

    #[inline]
    fn take(&mut self, index: Slot, weight: f32) {
        let (notes, survey) = (&mut self.marks.notes[index.index()], self.marks.survey);
        notes.is_judged = survey;
        if mem::replace(&mut notes.is_seen, survey) == survey {
            return;
        }
        let object = self.survey.atlas.entry(index).object;
        self.found.entries.push(index);
        self.found.in_view.seen.push(Sighting { object, weight });
        if notes.was_seen != survey {
            self.found.in_view.entered.push(object);
        }
    }
}
