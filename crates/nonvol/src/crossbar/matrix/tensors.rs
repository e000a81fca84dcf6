//! `.safetensors` files, of which only the chosen tensor is kept in memory.

use super::element::{Element, Kind};
use super::{Choice, Fault, Matrix, spell};
use itertools::Itertools;
use safetensors::tensor::{Dtype, Metadata, TensorView};
use std::io::{self, Read, Write};

/// The longest header that the format allows, in bytes.
const LONGEST_HEADER: u64 = 100_000_000;
/// The most tensors that a message lists.
const LISTED: usize = 12;

/// A file starts with the length of its header, in which no text has so many zero bytes, and `{`.
pub(super) fn is_one(head: &[u8]) -> bool {
    head.get(4..) == Some(b"\0\0\0\0{")
}

pub(super) fn read(file: &str, mut input: impl Read, choice: Choice) -> Result<Matrix, Fault> {
    let tensors =
        header(&mut input).map_err(|cause| format!("not a .safetensors file ({cause})"))?;
    let name = choose(&tensors, choice)?;
    let tensor = tensors.info(&name).expect("the name is one of these");
    let kind = match tensor.dtype {
        Dtype::F16 | Dtype::F32 | Dtype::F64 => Some(Kind::Float),
        Dtype::BF16 => Some(Kind::BrainFloat),
        Dtype::I8 | Dtype::I16 | Dtype::I32 | Dtype::I64 => Some(Kind::Signed),
        Dtype::BOOL | Dtype::U8 | Dtype::U16 | Dtype::U32 | Dtype::U64 => Some(Kind::Unsigned),
        _ => None,
    };
    let element = kind.and_then(|kind| Element::new(kind, tensor.dtype.bitsize() / 8, false));
    let element = element.ok_or_else(|| {
        format!("`{name}` is {}; save it as integers, or floats of 16 bits or more", tensor.dtype)
    })?;
    io::copy(&mut input.by_ref().take(tensor.data_offsets.0 as u64), &mut io::sink())?;
    let values =
        element.read(input, &tensor.shape, false).map_err(|fault| format!("`{name}`: {fault}"))?;
    Ok(Matrix { name: format!("`{name}` of {file}"), shape: tensor.shape.clone(), values })
}

fn header(input: &mut impl Read) -> Result<Metadata, Fault> {
    let (mut length, mut text) = ([0; 8], Vec::new());
    input.read_exact(&mut length)?;
    input.take(u64::from_le_bytes(length).min(LONGEST_HEADER)).read_to_end(&mut text)?;
    Ok(serde_json::from_slice(&text)?)
}

fn choose(
    tensors: &Metadata,
    Choice { option, name, least_axes }: Choice,
) -> Result<String, Fault> {
    let all = tensors.tensors().into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).collect_vec();
    let likely = all.iter().filter(|(_, tensor)| tensor.shape.len() >= least_axes).collect_vec();
    let likely = if likely.is_empty() { all.iter().collect() } else { likely };
    let fault = match (name, &likely[..]) {
        (_, []) => return Err("it holds no tensor".into()),
        (Some(name), _) if tensors.info(name).is_some() => return Ok(name.into()),
        (None, [(only, _)]) => return Ok(only.clone()),
        (Some(name), _) => format!("no tensor is named `{name}`"),
        (None, _) => format!("it holds {} tensors", all.len()),
    };
    let mut some =
        likely.iter().take(LISTED).map(|(name, it)| format!("{name} ({})", spell(&it.shape)));
    let more = if likely.len() > LISTED { " and more" } else { "" };
    Err(format!("{fault}; choose with --{option} from {}{more}", some.join(", ")).into())
}

pub(super) fn write(out: &mut dyn Write, shape: &[usize], values: &[f32]) -> Result<(), Fault> {
    let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    let outputs = TensorView::new(Dtype::F32, shape.into(), &bytes)?;
    Ok(out.write_all(&safetensors::serialize([("outputs", outputs)], None)?)?)
}
