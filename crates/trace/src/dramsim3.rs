//! DRAMsim3's traces: `ADDRESS OPERATION CYCLE`.

use crate::Op;
use crate::cursor::{Cursor, quoted};

/// Any other word is a read. DRAMsim3 takes even `W`, `WR` and `Write` for reads.
const WRITES: [&[u8]; 5] = [b"WRITE", b"P_MEM_WR", b"BOFF", b"W", b"WR"];

pub(crate) fn line(cursor: &mut Cursor, push: impl FnOnce(u64, Op, u64)) -> Result<(), String> {
    let (address, word) = (cursor.hexadecimal_address()?, cursor.field());
    if !word.first().is_some_and(u8::is_ascii_alphabetic) {
        return Err(format!("the operation {} is not a word such as READ or WRITE", quoted(word)));
    }
    let is_write = WRITES.iter().any(|write| write.eq_ignore_ascii_case(word));
    push(cursor.decimal("cycle")?, if is_write { Op::Write } else { Op::Read }, address);
    Ok(())
}
