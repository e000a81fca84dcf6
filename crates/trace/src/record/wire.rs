//! The records that the Valgrind tool sends, and how those of many processes become one stream.

use super::{Event, Region};
use crate::{Op, Request};
use bytemuck::{Pod, Zeroable};
use nonvol_codec::Line;
use rustc_hash::FxHashMap;

/// `Header` in `tool.c`. A write-back's data and old data follow it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    cycle: u64,
    address: u64,
    process: u32,
    thread: u16,
    what: u8,
    region: u8,
}

const BEGIN: u8 = 0;
const END: u8 = 1;
const READ: u8 = 2;
const WRITE: u8 = 3;
const REGIONS: [Region; 4] = [Region::Stack, Region::Heap, Region::File, Region::Anonymous];

/// What we send ourselves once the program has ended.
pub(super) const LAST_RECORD: [u8; size_of::<Header>()] = [u8::MAX; _];

/// A process's own addresses fit in this many bits.
const ADDRESS_BITS: u32 = 48;

#[derive(Default)]
struct Space {
    base: u64,
    cycle: u64,
}

/// Gives each process an address range, and sums their cycles.
#[derive(Default)]
pub(super) struct Decoder {
    /// The processes that have begun and not ended.
    live: FxHashMap<u32, Space>,
    /// How many have begun. A process begins anew at exec.
    pub begun: u64,
    pub saw_last: bool,
    cycle: u64,
}

impl Decoder {
    pub fn unfinished(&self) -> usize {
        self.live.len()
    }

    /// Passes on the events of the whole records in `bytes`, and returns what is left.
    pub fn decode<'a>(&mut self, mut bytes: &'a [u8], mut take: impl FnMut(Event)) -> &'a [u8] {
        while let Some((header, rest)) = bytes.split_at_checked(size_of::<Header>()) {
            let header: Header = bytemuck::pod_read_unaligned(header);
            let data_bytes = if header.what == WRITE { 2 * Line::BYTES } else { 0 };
            let Some((lines, rest)) = rest.split_at_checked(data_bytes) else { break };
            bytes = rest;
            match header.what {
                BEGIN => {
                    let base = self.begun << ADDRESS_BITS;
                    self.live.insert(header.process, Space { base, cycle: 0 });
                    self.begun += 1;
                }
                END => drop(self.live.remove(&header.process)),
                READ | WRITE => take(self.event(header, lines)),
                _ => self.saw_last = true,
            }
        }
        bytes
    }

    fn event(&mut self, header: Header, lines: &[u8]) -> Event {
        let space = self.live.entry(header.process).or_default();
        self.cycle = self.cycle.saturating_add(header.cycle.saturating_sub(space.cycle));
        space.cycle = header.cycle;
        let (address, thread) = (space.base | header.address, header.thread.into());
        let mut request = Request { cycle: self.cycle, address, thread, ..Default::default() };
        let [data, old] = lines.as_chunks().0 else { return Event { request, region: None } };
        (request.op, request.data, request.old) =
            (Op::Write, Line::from_bytes(data), Line::from_bytes(old));
        Event { request, region: REGIONS.get(usize::from(header.region)).copied() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clocks_of_two_processes_add_up_without_overflow() {
        let read = |process| Header { cycle: u64::MAX, process, what: READ, ..Header::zeroed() };
        let mut cycles = Vec::new();
        Decoder::default()
            .decode(bytemuck::cast_slice(&[1, 2].map(read)), |it| cycles.push(it.request.cycle));
        assert_eq!(cycles, [u64::MAX; 2]);
    }
}
