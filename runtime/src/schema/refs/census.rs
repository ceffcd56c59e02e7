use std::any::TypeId;

/// How many handles of each type a walk over a value has come to.
#[derive(Default)]
pub(super) struct Census(Vec<Tally>);

#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub(super) id: TypeId,
    pub(super) name: &'static str,
    pub(super) all: usize,
    pub(super) not_null: usize,
}

impl Census {
    pub(super) fn count(&mut self, id: TypeId, name: &'static str, is_null: bool) {
        let not_null = usize::from(!is_null);
        match self.0.iter_mut().find(|it| it.id == id) {
            Some(tally) => (tally.all, tally.not_null) = (tally.all + 1, tally.not_null + not_null),
            None => self.0.push(Tally {
                id,
                name,
                all: 1,
                not_null,
            }),
        }
    }

    pub(super) fn tallies(&self) -> impl Iterator<Item = Tally> {
        self.0.iter().copied()
    }

    pub(super) fn not_null(&self, id: TypeId) -> usize {
        let tally = self.tallies().find(|it| it.id == id);
        tally.map_or(0, |it| it.not_null)
    }
}
