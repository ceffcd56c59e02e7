//! How glam's types are drawn between two ticks.

macro_rules! blend {
    ($feature:literal, $glam:ident) => {
        #[cfg(feature = $feature)]
        const _: () = {
            use $glam::{DQuat, DVec2, DVec3, DVec4, Quat, Vec2, Vec3, Vec3A, Vec4};

            blend!(lerp: Vec2 Vec3 Vec3A Vec4 DVec2 DVec3 DVec4);
            blend!(slerp: Quat DQuat);
        };
    };
    (lerp: $($vector:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl crate::smoothing::Blend for $vector {
            // glam's own `lerp` would stir a coordinate that is the same at both ends.
            fn blend(self, to: Self, t: f32) -> Self {
                self + (to - self) * Self::splat(t.into())
            }
        }
    )*};
    (slerp: $($quaternion:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl crate::smoothing::Blend for $quaternion {
            fn blend(self, to: Self, t: f32) -> Self {
                self.normalize().slerp(to.normalize(), t.into()).normalize()
            }
        }
    )*};
}

blend!("glam-0-32", glam_0_32);
blend!("glam-0-33", glam_0_33);
blend!("glam-0-34", glam_0_34);
