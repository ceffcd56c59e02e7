//! What `bevy_torchpass` needs, and the orphan rule keeps it from writing.

use bevy_ecs_0_19::{
    entity::{Entity, EntityHashMap, EntityHashSet, EntityIndexSet},
    event::GlobalTrigger,
};
use bevy_math_0_19::{
    Dir2, Dir3, IVec2, IVec3, IVec4, Quat, Rot2, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4,
};
use bevy_transform_0_19::components::Transform;

use crate::schema::{
    FieldAccess, FieldList, FieldSpec, Handle, HandleType, Migratable, RefRewriter, RewriteRefs,
    SnapshotReader, SnapshotWriter, cast, cast_mut, field, read_fields, write_fields,
};
use crate::session::{Event, MigratableHooks};
use crate::smoothing::{Blend, Sampler, Smooth, SmoothField};

impl bevy_ecs_0_19::event::Event for Event {
    type Trigger<'a> = GlobalTrigger;
}

impl RewriteRefs for Entity {
    fn rewrite_refs(&mut self, refs: &mut RefRewriter<'_>) {
        refs.handle(self);
    }
}

impl Handle for Entity {
    fn null() -> Self {
        Self::PLACEHOLDER
    }

    fn to_bits(self) -> u64 {
        Entity::to_bits(self)
    }

    fn from_bits(bits: u64) -> Self {
        Self::try_from_bits(bits).unwrap_or(Self::PLACEHOLDER)
    }

    fn from_ordinal(ordinal: u32) -> Self {
        Self::from_raw_u32(ordinal).unwrap_or(Self::PLACEHOLDER)
    }

    fn ordinal(self) -> Option<u32> {
        Some(self.index_u32())
    }
}

inventory::submit!(HandleType::of::<Entity>().known_by_refusing_zero());

macro_rules! entity_sets {
    ($($set:ty)*) => {$(
        impl RewriteRefs for $set {
            fn rewrite_refs(&mut self, refs: &mut RefRewriter<'_>) {
                let entities = std::mem::take(self).into_iter();
                *self = entities.filter_map(|mut it| refs.key(&mut it).then_some(it)).collect();
            }
        }
    )*};
}

entity_sets!(EntityHashSet EntityIndexSet);

impl<V: RewriteRefs> RewriteRefs for EntityHashMap<V> {
    fn rewrite_refs(&mut self, refs: &mut RefRewriter<'_>) {
        for (mut entity, mut value) in std::mem::take(self) {
            if refs.key(&mut entity) {
                value.rewrite_refs(refs);
                self.insert(entity, value);
            }
        }
    }
}

/// Lets these share a tuple or a map with an `Entity`.
macro_rules! without_handles {
    ($($type:ty)*) => {$(
        impl RewriteRefs for $type {
            const HOLDS_HANDLES: bool = false;

            fn rewrite_refs(&mut self, _: &mut RefRewriter<'_>) {}
        }
    )*};
}

without_handles!(Dir2 Dir3 IVec2 IVec3 IVec4 Quat Rot2 UVec2 UVec3 UVec4 Vec2 Vec3 Vec3A Vec4);

/// The list that the derive would make, so that a move does not resend the rotation and the scale.
macro_rules! transform_fields {
    ($($name:ident)*) => {
        |fields| {$(
            let spec = FieldSpec {
                name: stringify!($name),
                aliases: &[],
                access: FieldAccess::Public,
                precision: None,
                is_predicted: false,
                is_location: stringify!($name) == "translation",
            };
            field(|it| &cast::<Transform>(it).$name, |it| &mut cast_mut::<Transform>(it).$name)
                .add(&spec, fields);
        )*}
    };
}

impl Migratable for Transform {
    const __FIELDS: Option<FieldList> = Some(transform_fields!(translation rotation scale));

    fn write_snapshot(&self, w: &mut SnapshotWriter) {
        write_fields(self, w);
    }

    fn read_snapshot(&mut self, r: &mut SnapshotReader<'_>) {
        read_fields(self, r);
    }
}

impl MigratableHooks for Transform {}

/// Only in an app that asks for it.
impl Smooth for Transform {
    type Seen = Self;

    fn __smooth_fields() -> Vec<SmoothField> {
        vec![
            SmoothField::new(
                "translation",
                |it| &cast::<Self>(it).translation,
                Blend::blend,
            ),
            SmoothField::new("rotation", |it| &cast::<Self>(it).rotation, Blend::blend),
            SmoothField::new("scale", |it| &cast::<Self>(it).scale, Blend::blend),
        ]
    }

    fn __seen(sampler: &Sampler<'_>) -> Option<Self> {
        Some(Self {
            translation: sampler.field(0)?,
            rotation: sampler.field(1)?,
            scale: sampler.field(2)?,
        })
    }
}

#[diagnostic::do_not_recommend]
impl Blend for Transform {
    fn blend(self, to: Self, t: f32) -> Self {
        Self {
            translation: self.translation.blend(to.translation, t),
            rotation: self.rotation.blend(to.rotation, t),
            scale: self.scale.blend(to.scale, t),
        }
    }
}

#[diagnostic::do_not_recommend]
impl Blend for Rot2 {
    fn blend(self, to: Self, t: f32) -> Self {
        self.slerp(to, t)
    }
}
