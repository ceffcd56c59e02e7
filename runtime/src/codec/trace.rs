//! Learns a type's shape by deserializing sample values, until every variant has been seen.

use std::{any::type_name, fmt, slice::IterMut};

use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer, MapAccess,
    SeqAccess, VariantAccess, Visitor,
};

use super::tree::{Kind, Node, Progress, Scalar};

/// A type larger than this stays partly unknown, and so travels as CBOR.
const MAX_NODES: usize = 20_000;

pub(super) fn trace<T: DeserializeOwned>() -> Node {
    let mut root = Node::default();
    // A failed pass is as good as any other: what it learned is in the tree.
    Walk::default().explore::<T>(&mut root, &mut |_, _| {});
    root
}

/// The text with which a type that is a bare `u64` refuses zero, and that type's name.
pub(crate) type ZeroRefusal = (String, &'static str);

/// Ends a pass.
#[derive(Debug, thiserror::Error)]
enum Stop {
    #[error("the tracer has no sample for this")]
    DeadEnd,
    #[error("the type does not take this sample: {0}")]
    Refused(String),
}

impl de::Error for Stop {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self::Refused(cause.to_string())
    }
}

#[derive(Default)]
pub(super) struct Walk {
    /// The visitors that are running. One that appears twice belongs to a recursive type.
    visitors: Vec<&'static str>,
    /// How often a type may appear inside itself.
    recursions: usize,
    zero_refusals: &'static [ZeroRefusal],
    /// The types that this pass has been asked for.
    met: Vec<&'static str>,
    is_blind: bool,
    nodes: usize,
    /// Counts everything learned, so that a dead end is tried only once more.
    discoveries: usize,
}

impl Walk {
    /// A walk that enters a recursive type twice, which is enough to build each of its variants.
    pub(super) fn for_samples(zero_refusals: &'static [ZeroRefusal]) -> Self {
        Self {
            recursions: 1,
            zero_refusals,
            ..Self::default()
        }
    }

    /// Whether a part of the type stayed out of reach, for any reason but recursion.
    pub(super) fn is_blind(&self) -> bool {
        self.is_blind || self.nodes >= MAX_NODES
    }

    /// Makes passes until nothing is open. `each` gets what a pass built, and the types that it met.
    pub(super) fn explore<T: DeserializeOwned>(
        &mut self,
        root: &mut Node,
        each: &mut dyn FnMut(Option<T>, &[&'static str]),
    ) {
        while root.progress == Progress::Open && self.nodes < MAX_NODES {
            self.met.clear();
            let sample = self.visit(root, |tracer| T::deserialize(tracer));
            each(sample.ok(), &self.met);
        }
    }

    fn visit<T>(
        &mut self,
        node: &mut Node,
        build: impl FnOnce(Tracer<'_>) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let (discoveries, depth) = (self.discoveries, self.visitors.len());
        let result = build(Tracer { node, walk: self });
        self.visitors.truncate(depth);
        self.settle(node, result.is_ok(), discoveries);
        if let Err(Stop::Refused(text)) = &result {
            self.note_refusal(node, text);
        }
        result
    }

    fn note_refusal(&mut self, node: &mut Node, text: &str) {
        self.is_blind |= node.progress == Progress::Stuck;
        if node.kind == Kind::Scalar(Scalar::U64)
            && let Some(&(_, name)) = self.zero_refusals.iter().find(|(it, _)| it == text)
        {
            node.known_as = Some(name);
        }
    }

    fn settle(&mut self, node: &mut Node, built: bool, discoveries_before: usize) {
        let learned = self.discoveries > discoveries_before;
        let open = |child: &Node| child.progress == Progress::Open;
        let progress = match built {
            true if learned && node.children.iter().any(open) => Progress::Open,
            true => Progress::Built,
            false if learned => Progress::Open,
            false => Progress::Stuck,
        };
        if node.progress == Progress::Open && progress != Progress::Open {
            node.progress = progress;
            self.discoveries += 1;
        }
    }
}

struct Tracer<'a> {
    node: &'a mut Node,
    walk: &'a mut Walk,
}

impl Tracer<'_> {
    /// Records what the type asks for here, which must be the same in every pass.
    fn expect(&mut self, kind: Kind, children: usize) -> Result<(), Stop> {
        if self.node.kind == Kind::Unknown {
            self.node.kind = kind;
            self.node.children = vec![Node::default(); children];
            self.walk.nodes += 1;
            self.walk.discoveries += 1;
        }
        if self.node.kind == kind {
            Ok(())
        } else {
            Err(self.give_up())
        }
    }

    fn enter<'de, V: Visitor<'de>>(&mut self, kind: Kind, children: usize) -> Result<(), Stop> {
        self.descend(type_name::<V>(), type_name::<V::Value>())?;
        self.expect(kind, children)
    }

    fn descend(&mut self, visitor: &'static str, value: &'static str) -> Result<(), Stop> {
        let running = self.walk.visitors.iter().filter(|&&it| it == visitor);
        if running.count() > self.walk.recursions {
            return Err(self.leave_opaque());
        }
        self.walk.visitors.push(visitor);
        self.walk.met.push(value);
        Ok(())
    }

    fn give_up(&mut self) -> Stop {
        self.walk.is_blind = true;
        self.leave_opaque()
    }

    fn leave_opaque(&mut self) -> Stop {
        self.node.kind = Kind::Opaque;
        self.node.children.clear();
        Stop::DeadEnd
    }

    /// Whether a sample of this option or collection can have something in it.
    fn can_fill(&self) -> bool {
        let children = &self.node.children;
        children.iter().all(|it| it.progress != Progress::Stuck)
    }

    fn items(&mut self, filled: bool) -> Items<'_> {
        let len = if filled { self.node.children.len() } else { 0 };
        Items {
            nodes: self.node.children[..len].iter_mut(),
            walk: self.walk,
        }
    }

    fn fields<'de, V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Stop> {
        let mut items = self.items(true);
        let value = visitor.visit_seq(&mut items)?;
        let aliases = items.nodes.len();
        let fields = self.node.children.len() - aliases;
        self.node.children.truncate(fields);
        Ok(value)
    }
}

macro_rules! samples {
    ($($method:ident: $scalar:ident => $visit:ident($($sample:expr)?);)*) => {$(
        fn $method<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Stop> {
            self.expect(Kind::Scalar(Scalar::$scalar), 0)?;
            self.walk.met.push(type_name::<V::Value>());
            visitor.$visit($($sample)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Tracer<'_> {
    type Error = Stop;

    // One suits the non-zero integers, and sixteen bytes suit UUIDs.
    samples! {
        deserialize_unit: Unit => visit_unit();
        deserialize_bool: Bool => visit_bool(false);
        deserialize_char: Char => visit_char('1');
        deserialize_str: Str => visit_str("1");
        deserialize_string: Str => visit_str("1");
        deserialize_bytes: Bytes => visit_bytes(&[1; 16]);
        deserialize_byte_buf: Bytes => visit_bytes(&[1; 16]);
        deserialize_f32: F32 => visit_f32(1.0);
        deserialize_f64: F64 => visit_f64(1.0);
        deserialize_i8: I8 => visit_i8(1);
        deserialize_i16: I16 => visit_i16(1);
        deserialize_i32: I32 => visit_i32(1);
        deserialize_i64: I64 => visit_i64(1);
        deserialize_i128: I128 => visit_i128(1);
        deserialize_u8: U8 => visit_u8(1);
        deserialize_u16: U16 => visit_u16(1);
        deserialize_u32: U32 => visit_u32(1);
        deserialize_u128: U128 => visit_u128(1);
    }

    fn deserialize_u64<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Stop> {
        let tries_zero = self.node.kind == Kind::Unknown && !self.walk.zero_refusals.is_empty();
        self.expect(Kind::Scalar(Scalar::U64), 0)?;
        let name = self.node.known_as.unwrap_or(type_name::<V::Value>());
        self.walk.met.push(name);
        visitor.visit_u64(u64::from(!tries_zero))
    }

    serde::forward_to_deserialize_any!(identifier ignored_any);

    fn deserialize_any<V: Visitor<'de>>(mut self, _: V) -> Result<V::Value, Stop> {
        Err(self.give_up())
    }

    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Stop> {
        self.enter::<V>(Kind::Option, 1)?;
        if !self.can_fill() {
            return visitor.visit_none();
        }
        let inner = &mut self.node.children[0];
        self.walk.visit(inner, |tracer| visitor.visit_some(tracer))
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.descend(type_name::<V>(), type_name::<V::Value>())?;
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Stop> {
        self.enter::<V>(Kind::Seq, 1)?;
        visitor.visit_seq(self.items(self.can_fill()))
    }

    fn deserialize_map<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Stop> {
        self.enter::<V>(Kind::Map, 2)?;
        visitor.visit_map(self.items(self.can_fill()))
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        mut self,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        if len > MAX_NODES {
            return Err(self.give_up());
        }
        self.enter::<V>(Kind::Tuple(len), len)?;
        self.fields(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.enter::<V>(Kind::Struct(names), names.len())?;
        self.fields(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.enter::<V>(Kind::Enum(names), names.len())?;
        let variants = &mut self.node.children;
        let first = |progress| variants.iter().position(|it| it.progress == progress);
        let index = first(Progress::Open).or(first(Progress::Built));
        let index = index.ok_or(Stop::DeadEnd)?;
        self.walk.visit(&mut variants[index], |tracer| {
            visitor.visit_enum(Variant { tracer, index })
        })
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

struct Items<'a> {
    nodes: IterMut<'a, Node>,
    walk: &'a mut Walk,
}

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Stop;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Stop> {
        let node = self.nodes.next();
        node.map(|node| self.walk.visit(node, |tracer| seed.deserialize(tracer)))
            .transpose()
    }
}

impl<'de> MapAccess<'de> for Items<'_> {
    type Error = Stop;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Stop> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Stop> {
        self.next_element_seed(seed)?.ok_or(Stop::DeadEnd)
    }
}

struct Variant<'a> {
    tracer: Tracer<'a>,
    index: usize,
}

impl<'de, 'a> EnumAccess<'de> for Variant<'a> {
    type Error = Stop;
    type Variant = Tracer<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Tracer<'a>), Stop> {
        let index = u32::try_from(self.index).map_err(|_| Stop::DeadEnd)?;
        match seed.deserialize(index.into_deserializer()) {
            Ok(name) => Ok((name, self.tracer)),
            Err::<_, Stop>(_) => {
                self.tracer.walk.is_blind |= index == 0;
                // If even the first index is refused, the type goes by names alone.
                self.tracer.node.kind = if index == 0 {
                    Kind::Opaque
                } else {
                    Kind::Absent
                };
                Err(Stop::DeadEnd)
            }
        }
    }
}

impl<'de> VariantAccess<'de> for Tracer<'_> {
    type Error = Stop;

    fn unit_variant(mut self) -> Result<(), Stop> {
        self.expect(Kind::Scalar(Scalar::Unit), 0)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Stop> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(mut self, len: usize, visitor: V) -> Result<V::Value, Stop> {
        self.expect(Kind::Tuple(len), len)?;
        self.fields(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        mut self,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Stop> {
        self.expect(Kind::Struct(names), names.len())?;
        self.fields(visitor)
    }
}
