//! The hardware that the schemes declare.

use nonvol_codec::{Circuit, Logic, schemes};

#[test]
fn flip_n_write_costs_what_its_parts_add_up_to() {
    let logic = (schemes::named("fnw32").unwrap().new)().logic();
    // Two rows of 512 XORs and 512 full adders, on a path of an XOR, five adders and an XOR.
    assert_eq!(logic.encode, Circuit { gates: 2 * 512 * 4 + 512 * 9, depth: 3 + 5 * 4 + 3 });
    assert_eq!(logic.decode, Circuit { gates: 512 * 4, depth: 3 });
}

#[test]
fn only_schemes_without_spare_cells_are_free() {
    for named in schemes::ALL {
        let scheme = (named.new)();
        assert_eq!(scheme.logic() == Logic::default(), scheme.spare_cells() == 0, "{}", named.name);
    }
}
