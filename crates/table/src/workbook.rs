//! Turns a workbook's sheet into CSV text, with each row on the line of its number.

use crate::layout::{Layout, NO_HEADER};
use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use std::error::Error;
use std::io::{Cursor, Read, Write};
use zip::{ZipArchive, result::ZipResult};

/// The most bytes of a workbook, and of the text of one of its sheets.
const LONGEST: usize = 256 << 20;
const TOO_LONG: &str = "a workbook or a sheet holds at most 256 MiB; save the table as CSV";
/// The most bytes that its parts unpack to. None can give more than it claims.
const LONGEST_UNPACKED: u64 = 1 << 30;
const TOO_PACKED: &str = "a workbook unpacks to at most 1 GiB; save the table as CSV";

/// Whether a file starts as a zip archive does, or as Excel's older and encrypted files do.
pub(crate) fn is_one(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"\xd0\xcf\x11\xe0")
}

/// The one visible sheet that has most of the known columns.
pub(crate) fn sheet(
    file: impl Read,
    known: Option<&[&str]>,
) -> Result<(Layout, Vec<u8>), Box<dyn Error>> {
    let mut bytes = Vec::new();
    if file.take(LONGEST as u64 + 1).read_to_end(&mut bytes)? > LONGEST {
        return Err(TOO_LONG.into());
    }
    if unpacked(&bytes).is_ok_and(|size| size > LONGEST_UNPACKED) {
        return Err(TOO_PACKED.into());
    }
    let mut workbook = Xlsx::new(Cursor::new(bytes))
        .map_err(|cause| format!("not an xlsx workbook ({cause}); save it as xlsx or CSV"))?;
    let (mut best, mut rival): (Option<(String, Layout, Vec<u8>)>, _) = (None, None);
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.visible != SheetVisible::Visible || sheet.typ != SheetType::WorkSheet {
            continue;
        }
        let text = text(&mut workbook, &sheet.name)?;
        let Some(layout) = Layout::of_sheet(&text, known) else { continue };
        match best.as_ref().map(|(_, best, _)| best.known) {
            Some(most) if layout.known < most || layout.known == 0 => {}
            Some(most) if layout.known == most => rival = Some(sheet.name),
            _ => (best, rival) = (Some((sheet.name, layout, text)), None),
        }
    }
    match (best.ok_or(NO_HEADER)?, rival) {
        ((_, layout, text), None) => Ok((layout, text)),
        ((first, ..), Some(second)) => Err(format!(
            "the sheets `{first}` and `{second}` both hold such a table; hide or delete all but one"
        )
        .into()),
    }
}

fn unpacked(workbook: &[u8]) -> ZipResult<u64> {
    let parts = ZipArchive::new(Cursor::new(workbook))?;
    let add = |sum: u64, part| Ok(sum.saturating_add(parts.by_index_data(part)?.size()));
    (0..parts.len()).try_fold(0, add)
}

fn text(workbook: &mut Xlsx<Cursor<Vec<u8>>>, sheet: &str) -> Result<Vec<u8>, Box<dyn Error>> {
    let (mut cells, mut text) = (workbook.worksheet_cells_reader(sheet)?, Vec::new());
    let mut last = None;
    while let Some(cell) = cells.next_cell()? {
        let ((row, column), value) = (cell.get_position(), cell.get_value());
        if *value == DataRef::Empty {
            continue;
        }
        if last >= Some((row, column)) {
            return Err(format!("the cells of the sheet `{sheet}` are out of order").into());
        }
        let (last_row, last_column) = last.replace((row, column)).unwrap_or_default();
        let commas = if row == last_row { column - last_column } else { column };
        for (mark, count) in [(b'\n', row - last_row), (b',', commas)] {
            let len = text.len() + count as usize;
            text.resize(Some(len).filter(|&len| len <= LONGEST).ok_or(TOO_LONG)?, mark);
        }
        let quoted = |words: &str| words.replace('"', "\"\"").replace(['\r', '\n'], " ");
        match value {
            DataRef::Int(number) => write!(text, "{number}"),
            DataRef::Float(number) => write!(text, "{number}"),
            DataRef::Bool(truth) => write!(text, "{}", if *truth { "TRUE" } else { "FALSE" }),
            DataRef::SharedString(words) => write!(text, "\"{}\"", quoted(words)),
            DataRef::String(words) | DataRef::DateTimeIso(words) | DataRef::DurationIso(words) => {
                write!(text, "\"{}\"", quoted(words))
            }
            DataRef::DateTime(time) if time.is_duration() => write!(text, "{}", time.as_f64()),
            DataRef::DateTime(time) => {
                let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
                write!(text, "{year}-{month:02}-{day:02}T")?;
                write!(text, "{hour:02}:{minute:02}:{second:02}.{milli:03}")
            }
            DataRef::Error(error) => write!(text, "{error}"),
            DataRef::Empty => Ok(()),
        }?;
    }
    Ok(text)
}
