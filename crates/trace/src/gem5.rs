//! The traces of gem5's packet probe: protobuf messages, each led by its length. The first is a
//! header. The messages are those of gem5's `packet.proto`, and the commands those of `packet.hh`.

use crate::reader::{ClockWatch, failure};
use crate::{Clock, Compression, Op, Request, compression::Input};
use nonvol_codec::Line;
use prost::Message;
use std::io::Read;

/// The bytes of the longest message, and of the largest access.
const LONGEST: usize = 64 << 10;
const BATCH: usize = 4096;

#[derive(Message)]
struct Header {
    #[prost(uint64, tag = "3")]
    ticks_per_second: u64,
}

#[derive(Message)]
struct Packet {
    #[prost(uint64, optional, tag = "1")]
    tick: Option<u64>,
    #[prost(uint32, optional, tag = "2")]
    command: Option<u32>,
    #[prost(uint64, optional, tag = "3")]
    address: Option<u64>,
    #[prost(uint32, tag = "4")]
    bytes: u32,
}

fn operation(command: u32) -> Result<Option<Op>, String> {
    match command {
        // ReadReq, three prefetches, ReadExReq, ReadCleanReq, ReadSharedReq and LoadLockedReq.
        1 | 11..=13 | 22 | 24..=26 => Ok(Some(Op::Read)),
        // WriteReq, WritebackDirty, WriteClean, WriteLineReq and StoreCondReq.
        4 | 7 | 9 | 16 | 27 => Ok(Some(Op::Write)),
        // This is now a response, which no probe of requests sees.
        6 => Err("command 6 is a write-back of an older gem5, whose commands are numbered \
                  differently; record the trace with a version that has WriteCompleteResp"
            .into()),
        _ => Ok(None),
    }
}

pub(crate) struct Packets {
    input: Input,
    compression: Compression,
    /// The bytes from `at` on have not been decoded.
    buffer: Vec<u8>,
    at: usize,
    exhausted: bool,
    ticks_per_second: u64,
    /// The packets decoded without fault.
    pub count: u64,
}

impl Packets {
    /// `input` starts after the magic bytes.
    pub fn new(input: Input, compression: Compression) -> Self {
        let buffer = Vec::new();
        Self { input, compression, buffer, at: 0, exhausted: false, ticks_per_second: 0, count: 0 }
    }

    fn message<M: Message + Default>(&mut self) -> Result<Option<M>, String> {
        if !self.exhausted && self.buffer.len() - self.at < LONGEST {
            nonvol_interrupt::check();
            self.buffer.drain(..std::mem::take(&mut self.at));
            let read = self.input.by_ref().take(4 * LONGEST as u64).read_to_end(&mut self.buffer);
            self.exhausted = read.map_err(|error| failure(self.compression, &error))? < 4 * LONGEST;
        }
        let mut rest = &self.buffer[self.at..];
        if rest.is_empty() {
            return Ok(None);
        }
        let message = M::decode_length_delimited(&mut rest);
        self.at = self.buffer.len() - rest.len();
        message.map(Some).map_err(|error| format!("the gem5 packet is cut off or damaged: {error}"))
    }

    /// Appends the next requests, of which there are none only at the end.
    pub fn read(
        &mut self,
        requests: &mut Vec<Request>,
        clock: &mut ClockWatch,
        skipped: &mut u64,
    ) -> Result<(), String> {
        if self.ticks_per_second == 0 {
            let ticks = self.message::<Header>()?.map(|header| header.ticks_per_second);
            self.ticks_per_second = ticks
                .filter(|&ticks| ticks > 0)
                .ok_or("the gem5 header gives no ticks per second")?;
        }
        while requests.len() < BATCH
            && let Some(packet) = self.message()?
        {
            let Packet { tick: Some(tick), command: Some(command), address: Some(address), bytes } =
                packet
            else {
                return Err("the gem5 packet lacks its tick, command or address".into());
            };
            if bytes as usize > LONGEST {
                return Err(format!(
                    "the gem5 packet is for {bytes} bytes, and the limit is {LONGEST}"
                ));
            }
            let cycle =
                u128::from(tick) * Clock::USUAL_HZ as u128 / u128::from(self.ticks_per_second);
            let cycle = cycle.try_into().map_err(|_| "the gem5 packet's time exceeds 64 bits")?;
            match operation(command)? {
                Some(op) => {
                    clock.see(tick, self.count + 1);
                    let offsets = (0..bytes.max(1).into()).step_by(Line::BYTES);
                    requests.extend(offsets.map(|offset| Request {
                        cycle,
                        op,
                        address: address.wrapping_add(offset),
                        ..Request::default()
                    }));
                }
                None => *skipped += 1,
            }
            self.count += 1;
        }
        Ok(())
    }
}
