//! What is drawn: the recent values of `#[sync(smooth)]` fields, and the clock that reads them.
//!
//! Other players' objects are drawn a little in the past, from a [`Track`](track::Track). The host reads the same
//! tracks to see what a player saw. One's own are drawn from a [`Glide`](glide::Glide).

mod blend;
mod fade;
mod field;
mod glide;
mod history;
mod playout;
mod smooth;
mod track;

pub use blend::Blend;
pub use field::SmoothField;
pub use smooth::{Sampler, Smooth};

pub(crate) use field::{Move, Vantage};
pub(crate) use history::{History, Recording};
pub(crate) use playout::Playout;
