//! The figures of device files that a result's costs rest on.

use nonvol_device::{Basis, Figure};
use nonvol_report::{Table, number};

/// The figures behind the costs. Their sources are too long for a terminal.
pub(crate) fn table(figures: &[Figure], with_sources: bool) -> Table {
    let row = |Figure { platform, key, value, source }: &Figure| {
        let basis = match source.basis {
            Basis::Measured => "measured",
            Basis::Derived => "derived",
            Basis::Assumed => "ASSUMED",
        };
        vec![
            platform.clone(),
            (*key).into(),
            value.map_or(String::new(), number::plain),
            format!("{basis}{}", if source.second_hand { ", second hand" } else { "" }),
            if with_sources { source.note.clone() } else { String::new() },
        ]
    };
    let header = ["platform", "figure", "value", "basis", "source"];
    Table::new("Prices", &header, figures.iter().map(row)).drop_empty()
}
