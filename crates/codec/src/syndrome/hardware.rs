//! The scheme as a circuit. The number of symbols and of steps varies with the line, and the figures
//! here are about their means on recorded programs.

use crate::{Circuit, Logic};

/// The symbols in a message, and the free cells that the search steps through.
const SYMBOLS: u32 = 16;
const STEPS: u32 = 160;

pub(super) fn logic(cells: usize) -> Logic {
    // Each group's cells give its share of the register and of the message. A tree over the groups
    // finds the register before each, and that corrects the message. The level sets the taps.
    let groups = cells.div_ceil(16) as u32;
    let registers =
        Circuit::parity(8).times(7 * groups / 2).repeated(groups.next_power_of_two().ilog2());
    let network = Circuit::parity(16)
        .times(15 * groups)
        .then(registers)
        .then(Circuit::parity(8).times(8 * groups));
    let extract = Circuit::parity(16).times(6).then(network).then(Circuit::pack(groups));

    // A symbol's length comes from comparing with each length's first code, and then its value from
    // a table. The addition for one lane overlaps the next symbol.
    let length = Circuit::add(15).times(15).then(Circuit::select(16, 15));
    let symbol =
        length.then(Circuit::shift(64, 64).beside(Circuit::select(8, 64))).beside(Circuit::add(64));
    let decode = extract.then(symbol.repeated(SYMBOLS));

    // A lane tries fifteen references side by side, and the views work side by side too.
    let reference = Circuit::add(64).then(Circuit::all(64)).then(Circuit::select(4, 64));
    let lanes =
        |count| reference.times(15).then(Circuit::add(8).times(4).repeated(4)).repeated(count);
    let bytes = Circuit::add(16).times(9).then(Circuit::select(4, 64)).times(2).repeated(64);
    let cut = Circuit::add(10).times(32).repeated(8 * 4);
    let compress = lanes(8).beside(lanes(16)).beside(bytes).then(cut).then(Circuit::pack(64));

    // Each of 64 states adds two branches, compares them and keeps one.
    let state = Circuit::add(6).times(2).then(Circuit::add(6)).then(Circuit::select(12, 2));
    let search = state.times(64).repeated(STEPS).then(Circuit::select(6, 64).repeated(STEPS / 6));
    Logic { encode: decode.beside(compress).then(extract).then(search), decode }
}
