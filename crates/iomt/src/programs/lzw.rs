//! Compresses a signal file by Lempel, Ziv and Welch's method with 12-bit codes, and restores it.

use super::{Named, work};
use crate::{Error, Input, Measure};

pub(super) const PROGRAM: Named = Named {
    name: "lzw",
    about: "compresses and restores with LZW",
    takes: Some("the bytes of its signal files"),
    run,
};

/// Codes below 256 are bytes. When all are in use, both sides start the dictionary again.
const CODES: usize = 1 << 12;
const SLOT_BITS: u32 = 13;

/// Appends the `count`th code. Two codes take three bytes.
fn pack(code: u32, count: &mut usize, packed: &mut Vec<u8>) {
    match packed.last_mut().filter(|_| *count % 2 == 1) {
        Some(last) => {
            *last |= (code >> 8) as u8;
            packed.push(code as u8);
        }
        None => packed.extend([(code >> 4) as u8, (code << 4) as u8]),
    }
    *count += 1;
}

fn unpack(packed: &[u8]) -> impl Iterator<Item = usize> {
    (0..packed.len() * 2 / 3).map(|i| {
        let pair = u16::from_be_bytes([packed[i * 3 / 2], packed[i * 3 / 2 + 1]]);
        usize::from(if i % 2 == 0 { pair >> 4 } else { pair & 0xfff })
    })
}

fn compress(bytes: &[u8]) -> Vec<u8> {
    let (mut packed, mut count) = (Vec::with_capacity(bytes.len() * 3 / 2 + 2), 0);
    let Some((&first, rest)) = bytes.split_first() else { return packed };
    // An open hash table. An entry is a string's prefix and last byte, above its code.
    let mut slots = vec![0u32; 1 << SLOT_BITS];
    let (mut string, mut next) = (u32::from(first), 256);
    for &byte in rest {
        let key = string << 8 | u32::from(byte);
        let mut slot = (key.wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS)) as usize;
        while slots[slot] != 0 && slots[slot] >> 12 != key {
            slot = (slot + 1) % slots.len();
        }
        if slots[slot] != 0 {
            string = slots[slot] & 0xfff;
            continue;
        }
        pack(std::mem::replace(&mut string, byte.into()), &mut count, &mut packed);
        if next < CODES {
            slots[slot] = key << 12 | next as u32;
            next += 1;
        } else {
            slots.fill(0);
            next = 256;
        }
    }
    pack(string, &mut count, &mut packed);
    packed
}

fn restore(packed: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Where each code's string lies in the output: the string before it, and one byte more.
    let mut strings: Vec<std::ops::Range<usize>> = Vec::new();
    for code in unpack(packed) {
        let start = bytes.len();
        match code.checked_sub(256) {
            None => bytes.push(code as u8),
            // A string may end with the first byte of its own copy, so it is copied bytewise.
            Some(index) => strings[index].clone().for_each(|at| bytes.push(bytes[at])),
        }
        if 256 + strings.len() < CODES {
            strings.push(start..bytes.len() + 1);
        } else {
            strings.clear();
        }
    }
    bytes
}

fn run(input: Input) -> Result<Vec<Measure>, Error> {
    let file = input.file()?;
    let (packed, restored) = work(|| {
        let packed = compress(&file);
        (packed.len(), restore(&packed))
    });
    Ok(vec![
        Measure::count("bytes", file.len()),
        Measure::count("compressed_bytes", packed),
        Measure::wrong_bytes("wrong_bytes", &restored, &file),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    #[test]
    fn the_textbook_example_gives_its_codes() {
        let codes: Vec<_> = unpack(&compress(b"TOBEORNOTTOBEORTOBEORNOT")).collect();
        assert_eq!(codes[..9], b"TOBEORNOT".map(usize::from));
        assert_eq!(codes[9..], [256, 258, 260, 265, 259, 261, 263]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 48, rng_seed: RngSeed::Fixed(1), ..Default::default()
        })]
        #[test]
        fn any_bytes_come_back(bytes in vec(any::<u8>(), 0..20_000), bits in 0..8) {
            let bytes: Vec<u8> = bytes.iter().map(|byte| byte >> bits).collect();
            prop_assert_eq!(restore(&compress(&bytes)), bytes);
        }
    }
}
