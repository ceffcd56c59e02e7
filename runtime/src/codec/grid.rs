//! Floats as whole multiples of a precision.

use serde::{Serialize, de::DeserializeOwned};

use super::Shape;

/// The most floats in one value: a 4 by 4 matrix.
const MAX_WIDTH: usize = 16;
const MAX_BYTES: usize = MAX_WIDTH * size_of::<f64>();

/// A value's floats, each as a multiple. Those past the grid's width are zero.
pub(crate) type Point = [i32; MAX_WIDTH];

#[derive(Clone, Copy)]
pub(crate) struct Grid {
    precision: f64,
    /// How many floats a value has.
    pub(crate) width: usize,
    is_double: bool,
}

impl Grid {
    /// `None` unless the shape is a few floats of one kind.
    pub(crate) fn new(precision: f64, shape: &Shape) -> Option<Self> {
        let (words, width) = (shape.float_words?, shape.root.leaves());
        let is_double = words == 2 * width;
        (width <= MAX_WIDTH && (is_double || words == width)).then_some(Self {
            precision,
            width,
            is_double,
        })
    }

    fn float_bytes(self) -> usize {
        if self.is_double {
            size_of::<f64>()
        } else {
            size_of::<f32>()
        }
    }

    /// Past this, a float no longer tells one multiple from the next, or an `i32` cannot count them.
    fn reach(self) -> f64 {
        f64::from(1 << if self.is_double { 30 } else { 22 })
    }

    /// postcard writes floats bare, so it reaches those of any type.
    #[inline]
    fn bytes_of<'a, T: Serialize>(
        self,
        value: &T,
        buffer: &'a mut [u8; MAX_BYTES],
    ) -> Option<&'a [u8]> {
        let bytes = postcard::to_slice(value, buffer).ok()?;
        (bytes.len() == self.width * self.float_bytes()).then_some(bytes)
    }

    fn nearest(self, bytes: &[u8]) -> Option<Point> {
        let mut point = Point::default();
        for (multiple, float) in point.iter_mut().zip(bytes.chunks(self.float_bytes())) {
            let float = match float.try_into() {
                Ok(single) => f32::from_le_bytes(single).into(),
                Err(_) => f64::from_le_bytes(float.try_into().ok()?),
            };
            let exact = float / self.precision;
            *multiple =
                (exact.abs() < self.reach()).then(|| (exact + 0.5_f64.copysign(exact)) as i32)?;
        }
        Some(point)
    }

    fn bytes_at<'a>(self, point: &[i32], buffer: &'a mut [u8; MAX_BYTES]) -> &'a [u8] {
        let bytes = &mut buffer[..self.width * self.float_bytes()];
        for (float, &multiple) in bytes.chunks_mut(self.float_bytes()).zip(point) {
            let value = f64::from(multiple) * self.precision;
            if self.is_double {
                float.copy_from_slice(&value.to_le_bytes());
            } else {
                float.copy_from_slice(&(value as f32).to_le_bytes());
            }
        }
        bytes
    }

    pub(crate) fn value_at<T: DeserializeOwned>(self, point: &[i32]) -> Option<T> {
        postcard::from_bytes(self.bytes_at(point, &mut [0; MAX_BYTES])).ok()
    }

    /// Where a value is, if that is exactly on the grid.
    pub(crate) fn locate<T: Serialize + DeserializeOwned>(self, value: &T) -> Option<Point> {
        let mut buffer = [0; MAX_BYTES];
        let bytes = self.bytes_of(value, &mut buffer)?;
        let point = self.nearest(bytes)?;
        // A receiver has what it read, and its type may have tidied that.
        let read: T = self.value_at(&point)?;
        let is_exact = self.bytes_at(&point, &mut [0; MAX_BYTES]) == bytes;
        (is_exact && self.bytes_of(&read, &mut [0; MAX_BYTES])? == bytes).then_some(point)
    }

    /// The nearest value on the grid. There is none for one that is too large or not finite, or
    /// whose type refuses or tidies it as it is read.
    pub(crate) fn snap<T: Serialize + DeserializeOwned>(self, value: &T) -> Option<T> {
        let (mut buffer, mut snapped_buffer) = ([0; MAX_BYTES], [0; MAX_BYTES]);
        let point = self.nearest(self.bytes_of(value, &mut buffer)?)?;
        let bytes = self.bytes_at(&point, &mut snapped_buffer);
        let snapped = postcard::from_bytes(bytes).ok()?;
        (self.bytes_of(&snapped, &mut buffer)? == bytes).then_some(snapped)
    }
}
