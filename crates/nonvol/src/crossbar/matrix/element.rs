//! The packed numbers of binary files.

use super::{Fault, narrow, size};
use half::{bf16, f16};
use itertools::Itertools;
use std::io::Read;

/// The numbers that are read at a time.
const BLOCK: usize = 1 << 14;

/// A kind of number.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Float,
    BrainFloat,
    Signed,
    Unsigned,
}

/// How a file stores one number.
#[derive(Clone, Copy)]
pub(super) struct Element {
    width: usize,
    big_endian: bool,
    /// Its value, from its bytes in little-endian order.
    value: fn(&[u8]) -> f64,
}

impl Element {
    /// `None` if there is no such type.
    pub fn new(kind: Kind, width: usize, big_endian: bool) -> Option<Self> {
        macro_rules! values {
            ($($kind:ident $width:literal: $type:ty => $widen:expr,)*) => {
                match (kind, width) {
                    $((Kind::$kind, $width) => |bytes: &[u8]| {
                        $widen(<$type>::from_le_bytes(bytes.try_into().expect("the width fits")))
                    },)*
                    _ => return None,
                }
            };
        }
        let value = values! {
            Float 2: f16 => f64::from,
            Float 4: f32 => f64::from,
            Float 8: f64 => f64::from,
            BrainFloat 2: bf16 => f64::from,
            Signed 1: i8 => f64::from,
            Signed 2: i16 => f64::from,
            Signed 4: i32 => f64::from,
            Signed 8: i64 => |whole| whole as f64,
            Unsigned 1: u8 => f64::from,
            Unsigned 2: u16 => f64::from,
            Unsigned 4: u32 => f64::from,
            Unsigned 8: u64 => |whole| whole as f64,
        };
        Some(Self { width, big_endian, value })
    }

    /// Reads the numbers of a shape, in the file's order. If that is `column_major`, the shape's
    /// first axis varies fastest, which matters only for naming the place of a bad number.
    pub fn read(
        self,
        mut input: impl Read,
        shape: &[usize],
        column_major: bool,
    ) -> Result<Vec<f32>, Fault> {
        let (size, mut values, mut bytes) = (size(shape)?, Vec::new(), Vec::new());
        while values.len() < size {
            let wanted = BLOCK.min(size - values.len()) * self.width;
            bytes.clear();
            if input.by_ref().take(wanted as u64).read_to_end(&mut bytes)? < wanted {
                let found = values.len() + bytes.len() / self.width;
                return Err(format!("it ends after {found} of its {size} numbers").into());
            }
            for bytes in bytes.chunks_exact_mut(self.width) {
                if self.big_endian {
                    bytes.reverse();
                }
                let at =
                    |fault| format!("at [{}], {fault}", place(values.len(), shape, column_major));
                values.push(narrow((self.value)(bytes)).map_err(at)?);
            }
        }
        Ok(values)
    }
}

/// The index along each axis of the number that is `at` this place in a file.
fn place(at: usize, shape: &[usize], column_major: bool) -> String {
    let index = |axis: usize| {
        let faster = if column_major { &shape[..axis] } else { &shape[axis + 1..] };
        at / faster.iter().product::<usize>() % shape[axis]
    };
    (0..shape.len()).map(index).join(", ")
}
