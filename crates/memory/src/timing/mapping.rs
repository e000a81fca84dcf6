//! Which channel, bank and row hold a line.

use std::str::FromStr;

/// A part of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// A part of a bank with a row buffer of its own.
    Subarray,
    /// A bus with its own controller.
    Channel,
    /// The chips that answer together.
    Rank,
    /// A part of a rank that works on its own.
    Bank,
    /// A row of a subarray.
    Row,
    /// A line of a row.
    Column,
}

use Field::*;

const NAMES: [(&str, Field); 6] =
    [("SA", Subarray), ("CH", Channel), ("RK", Rank), ("BK", Bank), ("R", Row), ("C", Column)];

/// The fields of an address from high to low, written as in `R:RK:BK:CH:C`. As in NVMain, those
/// that are left out go lowest, in the order of [`Field`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order([Field; 6]);

impl FromStr for Order {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut fields = Vec::new();
        for name in text.split(':') {
            let known = NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
            let new = known.filter(|(_, field)| !fields.contains(field));
            fields.push(
                new.ok_or(
                    "must list R, RK, BK, CH, C and SA at most once each, as in R:RK:BK:CH:C",
                )?
                .1,
            );
        }
        let unlisted =
            NAMES.map(|(_, field)| field).into_iter().filter(|field| !fields.contains(field));
        let all: Vec<Field> = fields.iter().copied().chain(unlisted).collect();
        Ok(Self(std::array::from_fn(|at| all[at])))
    }
}

impl Order {
    /// The highest field, other than the subarray.
    pub fn highest(&self) -> Field {
        self.0[usize::from(self.0[0] == Subarray)]
    }
}

/// How a memory of a device's cells is divided. Each count is a power of two, and there are as many
/// rows as the program needs.
#[derive(Clone, Copy, Debug)]
pub struct Organisation {
    /// The channels.
    pub channels: u32,
    /// The ranks in a channel.
    pub ranks: u32,
    /// The banks in a rank.
    pub banks: u32,
    /// The lines in a row buffer.
    pub row_lines: u32,
    /// The order of an address's fields.
    pub order: Order,
}

impl Default for Organisation {
    fn default() -> Self {
        let order = Order([Row, Rank, Bank, Channel, Column, Subarray]);
        Self { channels: 1, ranks: 1, banks: 8, row_lines: 32, order }
    }
}

impl Organisation {
    /// The most channels.
    pub const MAX_CHANNELS: u32 = 64;
    /// The most banks in all ranks of a channel.
    pub const MAX_BANKS: u32 = u128::BITS;

    pub(super) fn mapping(&self) -> Mapping {
        let counts = [1, self.channels, self.ranks, self.banks, 1 << 31, self.row_lines];
        Mapping::new(self.order, counts, self.row_lines)
    }
}

/// Where a line lies.
#[derive(Clone, Copy)]
pub(super) struct Location {
    pub channel: usize,
    /// Banks and subarrays are numbered through the whole channel.
    pub bank: u8,
    pub subarray: u32,
    /// The row in the high half, and the part of it that fills a row buffer in the low half.
    pub row: u64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mapping {
    /// By field.
    shifts: [u32; 6],
    widths: [u32; 6],
    buffer_lines: u32,
}

impl Mapping {
    /// `counts` are by field, and round down to powers of two.
    pub fn new(order: Order, counts: [u32; 6], buffer_lines: u32) -> Self {
        let (widths, mut shifts) = (counts.map(|count| count.max(1).ilog2()), [0; 6]);
        order.0.iter().rfold(0, |shift, &field| {
            shifts[field as usize] = shift;
            shift + widths[field as usize]
        });
        Self { shifts, widths, buffer_lines: buffer_lines.max(1) }
    }

    pub fn width(&self, field: Field) -> u32 {
        self.widths[field as usize]
    }

    pub fn count(&self, field: Field) -> usize {
        1 << self.width(field)
    }

    /// The bits of a line's number that are used. Higher ones are dropped.
    pub fn line_bits(&self) -> u32 {
        self.widths.iter().sum()
    }

    #[inline]
    pub fn locate(&self, line: u64) -> Location {
        let part = |field: Field| {
            (line.wrapping_shr(self.shifts[field as usize]) & ((1 << self.width(field)) - 1)) as u32
        };
        let bank = part(Rank) << self.width(Bank) | part(Bank);
        Location {
            channel: part(Channel) as usize,
            bank: bank as u8,
            subarray: bank << self.width(Subarray) | part(Subarray),
            row: u64::from(part(Row)) << 32 | u64::from(part(Column) / self.buffer_lines),
        }
    }
}
