//! Encrypts a signal file with AES-128 (FIPS 197) in CBC mode, and decrypts it.
//!
//! This is a workload. Its table look-ups leak timing, so it must not protect real data.

use super::{Named, work};
use crate::{Error, Input, Measure};
use std::array;

pub(super) const PROGRAM: Named = Named {
    name: "aes",
    about: "encrypts and decrypts with AES-128-CBC",
    takes: Some("the bytes of its signal files"),
    run,
};

/// What a device would send at a time.
const PACKET_BYTES: usize = 64 << 10;

/// The example of NIST SP 800-38A, F.2.1 and F.2.2.
const KEY: u128 = 0x2b7e151628aed2a6abf7158809cf4f3c;
const START: u128 = 0x000102030405060708090a0b0c0d0e0f;
const PLAIN: [u128; 4] = [
    0x6bc1bee22e409f96e93d7e117393172a,
    0xae2d8a571e03ac9c9eb76fac45af8e51,
    0x30c81c46a35ce411e5fbc1191a0a52ef,
    0xf69f2445df4f9b17ad2b417be66c3710,
];
const CIPHER: [u128; 4] = [
    0x7649abac8119b246cee98e9b12e9197d,
    0x5086cb9b507219ee95db113a917678b2,
    0x73bed6b8e3c1743b7116e69e22229516,
    0x3ff1caa1681fac09120eca307586e1a7,
];

/// Four columns of four bytes.
type Block = [u8; 16];

/// Multiplies by x in GF(2⁸).
fn double(byte: u8) -> u8 {
    (byte << 1) ^ ((byte >> 7) * 0x1b)
}

fn xor(a: Block, b: Block) -> Block {
    array::from_fn(|i| a[i] ^ b[i])
}

/// Byte `i`'s neighbour, `rows` further down its column.
fn below(block: &Block, i: usize, rows: usize) -> u8 {
    block[i / 4 * 4 + (i + rows) % 4]
}

fn mix(block: Block) -> Block {
    array::from_fn(|i| {
        let [a, b, c, d] = [0, 1, 2, 3].map(|rows| below(&block, i, rows));
        double(a ^ b) ^ b ^ c ^ d
    })
}

/// The inverse of `mix` is `mix` after a multiplication by 4x² + 5.
fn unmix(block: Block) -> Block {
    mix(array::from_fn(|i| block[i] ^ double(double(block[i] ^ below(&block, i, 2)))))
}

struct Cipher {
    forward: [u8; 256],
    backward: [u8; 256],
    keys: [Block; 11],
}

impl Cipher {
    fn new(key: Block) -> Self {
        // The S-box is an affine map of the inverse. 3 generates the field, so 3ⁿ inverts 3⁻ⁿ.
        let powers: Vec<u8> = std::iter::successors(Some(1), |&power| Some(power ^ double(power)))
            .take(256)
            .collect();
        let (mut forward, mut backward) = ([0x63; 256], [0; 256]);
        for (&power, inverse) in powers.iter().zip(powers.iter().rev()) {
            let image = (0..5).fold(0x63, |sum, bits| sum ^ inverse.rotate_left(bits));
            (forward[usize::from(power)], backward[usize::from(image)]) = (image, power);
        }
        let (mut keys, mut constant) = ([key; 11], 1);
        for round in 1..keys.len() {
            let mut key = keys[round - 1];
            key[0] ^= constant;
            for i in 0..16 {
                key[i] ^=
                    if i < 4 { forward[usize::from(below(&key, 12 + i, 1))] } else { key[i - 4] };
            }
            (keys[round], constant) = (key, double(constant));
        }
        Self { forward, backward, keys }
    }

    /// Encrypts blocks in turn. `chain` is the last cipher block.
    fn encrypt(&self, plain: &[Block], chain: &mut Block, cipher: &mut Vec<Block>) {
        cipher.extend(plain.iter().map(|&block| {
            let mut state = xor(xor(block, *chain), self.keys[0]);
            for round in 1..=10 {
                let shifted = array::from_fn(|i| self.forward[usize::from(state[i * 5 % 16])]);
                state = xor(if round < 10 { mix(shifted) } else { shifted }, self.keys[round]);
            }
            *chain = state;
            state
        }));
    }

    fn decrypt(&self, cipher: &[Block], chain: &mut Block, plain: &mut Vec<Block>) {
        plain.extend(cipher.iter().map(|&block| {
            let mut state = block;
            for round in (1..=10).rev() {
                let keyed = xor(state, self.keys[round]);
                let shifted = if round < 10 { unmix(keyed) } else { keyed };
                state = array::from_fn(|i| self.backward[usize::from(shifted[i * 13 % 16])]);
            }
            xor(xor(state, self.keys[0]), std::mem::replace(chain, block))
        }));
    }
}

/// Sends blocks a packet at a time, and returns the last packet and all that was received.
fn round_trip(blocks: &[Block]) -> (Vec<Block>, Vec<Block>) {
    let cipher = Cipher::new(KEY.to_be_bytes());
    let [mut sender, mut receiver] = [START.to_be_bytes(); 2];
    let (mut packet, mut received) = (Vec::new(), Vec::with_capacity(blocks.len()));
    for part in blocks.chunks(PACKET_BYTES / size_of::<Block>()) {
        packet.clear();
        cipher.encrypt(part, &mut sender, &mut packet);
        cipher.decrypt(&packet, &mut receiver, &mut received);
    }
    (packet, received)
}

fn run(input: Input) -> Result<Vec<Measure>, Error> {
    let mut padded = input.file()?.into_owned();
    let (bytes, padding) = (padded.len(), 16 - padded.len() % 16);
    // PKCS #7.
    padded.resize(bytes + padding, padding as u8);
    let (_, received) = work(|| round_trip(padded.as_chunks().0));
    let (example, _) = round_trip(&PLAIN.map(u128::to_be_bytes));
    let expected = CIPHER.map(u128::to_be_bytes);
    Ok(vec![
        Measure::count("bytes", bytes),
        Measure::wrong_bytes("wrong_bytes", received.as_flattened(), &padded),
        Measure::wrong_bytes(
            "wrong_bytes_in_nist_example",
            example.as_flattened(),
            expected.as_flattened(),
        ),
    ])
}
