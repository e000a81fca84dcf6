//! The traces of Ramulator 1 and 2. None has a clock.

use crate::Op;
use crate::cursor::{Cursor, quoted};

/// `ADDRESS [R|W]`, in hexadecimal.
pub(crate) fn memory(cursor: &mut Cursor) -> Result<(Op, u64), String> {
    let address = cursor.hexadecimal_address()?;
    Ok((if cursor.at_line_end() { Op::Read } else { cursor.operation()? }, address))
}

/// `LD|ST ADDRESS`.
pub(crate) fn load_store(cursor: &mut Cursor) -> Result<(Op, u64), String> {
    let op = match cursor.field() {
        name if name.eq_ignore_ascii_case(b"LD") => Op::Read,
        name if name.eq_ignore_ascii_case(b"ST") => Op::Write,
        name => return Err(format!("unknown operation {}; it must be LD or ST", quoted(name))),
    };
    Ok((op, cursor.address()?))
}

/// `N READ [WRITEBACK]` or `N ADDRESS R|W`, after N other instructions. Each takes one cycle.
pub(crate) fn processor(
    cursor: &mut Cursor,
    latest: u64,
    mut push: impl FnMut(u64, Op, u64),
) -> Result<(), String> {
    let cycle = cursor.decimal("count of instructions")?.checked_add(latest);
    let cycle =
        cycle.and_then(|cycle| cycle.checked_add(1)).ok_or("the instructions exceed 64 bits")?;
    let address = cursor.address()?;
    if cursor.at_line_end() {
        push(cycle, Op::Read, address);
    } else if cursor.0[0].is_ascii_digit() {
        push(cycle, Op::Read, address);
        push(cycle, Op::Write, cursor.address()?);
    } else {
        push(cycle, cursor.operation()?, address);
    }
    Ok(())
}
