//! NumPy's `.npy` files.

use super::element::{Element, Kind};
use super::{Fault, Matrix};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use std::io::{Read, Write};

/// The longest header, in bytes. NumPy itself refuses one of over 10,000.
const LONGEST_HEADER: u64 = 1 << 12;

pub(super) fn is_one(head: &[u8]) -> bool {
    head.starts_with(b"\x93NUMPY")
}

pub(super) fn read(name: &str, mut input: impl Read) -> Result<Matrix, Fault> {
    let header = NpyHeader::from_reader(input.by_ref().take(LONGEST_HEADER))
        .map_err(|cause| format!("not a .npy file of numbers ({cause})"))?;
    let dtype = header.dtype();
    let element = element(&dtype)
        .ok_or_else(|| format!("its type is {}, and not a float or an integer", dtype.descr()))?;
    let mut shape: Vec<usize> =
        header.shape().iter().map(|&side| side.try_into()).collect::<Result<_, _>>()?;
    let (name, column_major) = (name.into(), header.order() == Order::Fortran);
    let values = element.read(input, &shape, column_major)?;
    if !column_major {
        return Ok(Matrix { name, shape, values });
    }
    shape.reverse();
    Ok(Matrix { name, shape, values }.transposed())
}

fn element(dtype: &DType) -> Option<Element> {
    let DType::Plain(plain) = dtype else { return None };
    let kind = match plain.type_char() {
        TypeChar::Float => Kind::Float,
        TypeChar::Int => Kind::Signed,
        TypeChar::Uint | TypeChar::Bool => Kind::Unsigned,
        _ => return None,
    };
    Element::new(kind, plain.num_bytes()?, plain.endianness() == Endianness::Big)
}

pub(super) fn write(out: &mut dyn Write, shape: &[usize], values: &[f32]) -> Result<(), Fault> {
    let shape: Vec<_> = shape.iter().map(|&side| side as u64).collect();
    let mut writer = WriteOptions::new().default_dtype().shape(&shape).writer(out).begin_nd()?;
    writer.extend(values.iter().copied())?;
    Ok(writer.finish()?)
}
