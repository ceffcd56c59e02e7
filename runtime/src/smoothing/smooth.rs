use std::any::Any;

use super::field::{SmoothField, Tracks, TypedTracks, Vantage};
use crate::{
    ids::{ObjectId, Slot},
    replica::FieldKey,
    schema::Migratable,
};

/// A type with `#[sync(smooth)]` fields. `#[derive(Migratable)]` implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no smooth fields",
    note = "write `#[sync(smooth)]` on the fields that are drawn, such as its position"
)]
pub trait Smooth: Migratable {
    /// What [`seen`](crate::Context::seen) gives: a struct of the smooth fields alone, under their own names.
    type Seen: Clone;

    #[doc(hidden)]
    fn __smooth_fields() -> Vec<SmoothField>;

    #[doc(hidden)]
    fn __seen(sampler: &Sampler<'_>) -> Option<Self::Seen>;
}

/// Reads the smooth fields of one component.
pub struct Sampler<'a> {
    pub(super) fields: &'a [(FieldKey, Box<dyn Tracks>)],
    pub(super) object: ObjectId,
    pub(super) slot: Option<Slot>,
    pub(super) live: Option<&'a dyn Any>,
    pub(super) vantage: &'a dyn Fn(FieldKey) -> Vantage,
}

impl Sampler<'_> {
    /// The field at this place among the smooth ones. `None` if the object is not to be seen yet.
    pub fn field<F: Clone + PartialEq + 'static>(&self, index: usize) -> Option<F> {
        let Some((key, tracks)) = self.fields.get(index) else {
            panic!(
                "this type is smoothed only on request: use `Game::smooth`, or in Bevy `smooth_transforms`"
            );
        };
        let tracks: &TypedTracks<F> = (&**tracks as &dyn Any)
            .downcast_ref()
            .expect("a field is read as its own type");
        tracks.at((self.vantage)(*key), self.object, self.slot, self.live)
    }
}
