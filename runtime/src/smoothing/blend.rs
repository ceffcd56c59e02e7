use std::array;

/// A value that `#[sync(smooth)]` can draw between two ticks.
///
/// It is implemented for floats, and for arrays, tuples and options of such values. The `glam-0-32`
/// feature and its like add glam's vectors and quaternions, and `bevy_torchpass` adds `Transform`.
#[diagnostic::on_unimplemented(
    message = "torchpass does not know how to blend a `{Self}`",
    label = "`smooth` needs a way to draw this between two ticks",
    note = "write `#[sync(smooth = f)]`, with `fn f(from: {Self}, to: {Self}, t: f32) -> {Self}`",
    note = "for glam's types, turn on the feature for its version, such as `glam-0-32`"
)]
pub trait Blend: Sized {
    /// The value that is `t` of the way to `to`. `t` is above 1 while a late tick is guessed at.
    #[must_use]
    fn blend(self, to: Self, t: f32) -> Self;
}

pub(crate) type BlendFn<F> = fn(F, F, f32) -> F;

#[diagnostic::do_not_recommend]
impl Blend for f32 {
    fn blend(self, to: Self, t: f32) -> Self {
        self + (to - self) * t
    }
}

#[diagnostic::do_not_recommend]
impl Blend for f64 {
    fn blend(self, to: Self, t: f32) -> Self {
        self + (to - self) * f64::from(t)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Blend + Clone, const N: usize> Blend for [T; N] {
    fn blend(self, to: Self, t: f32) -> Self {
        array::from_fn(|at| self[at].clone().blend(to[at].clone(), t))
    }
}

#[diagnostic::do_not_recommend]
impl<A: Blend, B: Blend> Blend for (A, B) {
    fn blend(self, to: Self, t: f32) -> Self {
        (self.0.blend(to.0, t), self.1.blend(to.1, t))
    }
}

#[diagnostic::do_not_recommend]
impl<A: Blend, B: Blend, C: Blend> Blend for (A, B, C) {
    fn blend(self, to: Self, t: f32) -> Self {
        (
            self.0.blend(to.0, t),
            self.1.blend(to.1, t),
            self.2.blend(to.2, t),
        )
    }
}

#[diagnostic::do_not_recommend]
impl<T: Blend> Blend for Option<T> {
    fn blend(self, to: Self, t: f32) -> Self {
        match (self, to) {
            (Some(from), Some(to)) => Some(from.blend(to, t)),
            (_, to) => to,
        }
    }
}

/// `value + (plus - minus)`, for a type that can only be blended: the fourth corner of a parallelogram.
pub(super) fn shift<F>(value: F, plus: F, minus: F, blend: BlendFn<F>) -> F {
    blend(minus, blend(value, plus, 0.5), 2.0)
}
