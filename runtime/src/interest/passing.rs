//! An object that comes and goes within one tick. It never has a row, but its calls are sent to those who would have seen it.

use super::viewer::Viewer;
use crate::{codec::Location, ids::PlayerId, replica::Group};

#[derive(Default)]
pub(crate) struct Passing {
    /// One for each of its location fields.
    pub(crate) locations: Vec<Option<Location>>,
    pub(crate) group: Option<Group>,
    pub(crate) vetoed: Vec<PlayerId>,
}

impl Passing {
    pub(super) fn add(&mut self, component: Self) {
        self.locations.extend(component.locations);
        self.vetoed.extend(component.vetoed);
        self.group = component.group;
    }

    pub(super) fn is_seen(&self, player: PlayerId, viewer: &Viewer) -> bool {
        let (lens, mut locations) = (viewer.lens(), self.locations.iter().flatten());
        let parent = locations.clone().find(|it| matches!(it, Location::With(_)));
        let is_near = match (parent.or(locations.next()), &lens.discs) {
            (Some(&Location::With(parent)), _) => viewer.sees(parent),
            (Some(&Location::At(position)), Some(discs)) => {
                discs.iter().any(|disc| disc.remoteness(position) <= 1.0)
            }
            (None, Some(_)) => self.locations.is_empty(),
            (_, None) => true,
        };
        is_near && lens.holds(self.group) && !self.vetoed.contains(&player)
    }
}
