//! NumPy's `.npy` files.

use super::element::{Element, Kind};
use super::{Fault, Matrix};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use std::io::{Read, Write};

/// The longest header, in bytes. That of a matrix takes 128.
const LONGEST_HEADER: u64 = 1 << 12;

pub(super) fn is_one(head: &[u8]) -> bool {
    head.starts_with(b"\x93NUMPY")
}

/// Reads a header that is simple enough for an array of numbers. The parser would allocate whatever
/// length is claimed, take for ever over deep brackets, and overflow on a shape of over 19 digits.
fn header(input: &mut impl Read) -> Result<NpyHeader, Fault> {
    let (mut bytes, mut length) = (vec![0; 8], [0; 4]);
    input.read_exact(&mut bytes)?;
    let width = if bytes[6] == 1 { 2 } else { 4 };
    input.read_exact(&mut length[..width])?;
    bytes.extend(&length[..width]);
    let length = u32::from_le_bytes(length).into();
    if !is_one(&bytes) || length > LONGEST_HEADER {
        return Err(
            format!("it does not start with a header of at most {LONGEST_HEADER} bytes").into()
        );
    }
    input.take(length).read_to_end(&mut bytes)?;
    let count = |set: &[u8]| bytes[8 + width..].iter().filter(|byte| set.contains(byte)).count();
    if count(b"([{") > 2 || count(b"0123456789") > 19 || count(b"xX") > 0 {
        return Err("its type has fields, or its shape is far too large".into());
    }
    Ok(NpyHeader::from_reader(bytes.as_slice())?)
}

pub(super) fn read(name: &str, mut input: impl Read) -> Result<Matrix, Fault> {
    let header =
        header(&mut input).map_err(|cause| format!("not a .npy file of numbers ({cause})"))?;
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
