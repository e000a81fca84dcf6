//! Words and text that the program writes often. Entries are only ever added, so every line that
//! was stored earlier still decodes.

use super::layer::Layer;
use super::segments::{RAW, TEXT, WIDE_32};
use crate::Line;

const WORDS: usize = 280;
const TEXT_BYTES: usize = 3400;
/// The bytes by which text is looked up.
pub(super) const PHRASE: usize = 4;
/// The bytes of text that one vote brings in.
const EXCERPT: usize = 12;
/// The fewest bits of a word that an entry could shorten by much.
const COSTLY: u32 = 16;
/// A word is looked up without each of these numbers of low bits.
pub(super) const BLURS: [u32; 3] = [0, 14, 22];
/// The slots of each of the encoder's hash tables.
const SLOTS: usize = 4096;

#[derive(Clone)]
pub(super) struct Dictionary {
    words: [u64; WORDS],
    word_count: usize,
    /// Zeros follow, so that a whole line can be loaded from any place.
    text: [u8; TEXT_BYTES + Line::BYTES],
    text_length: usize,
    /// Only the encoder needs the rest. These hold entries by hash, with 1 added.
    word_index: [u16; SLOTS],
    text_index: [u16; SLOTS],
    /// By hash: more bits of the hash, and that candidate's lead over the others in its slot.
    votes: [(u8, u8); SLOTS],
}

#[inline(always)]
fn hash(key: u64, salt: u32) -> (usize, u8) {
    let mixed = (key ^ u64::from(salt) << 58).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed >> 52) as usize % SLOTS, (mixed >> 44) as u8)
}

#[inline(always)]
fn phrase_hash(phrase: u32) -> (usize, u8) {
    hash(phrase.into(), 1)
}

impl Dictionary {
    /// The bytes that decoding needs.
    pub const BYTES: usize = 8 * WORDS + TEXT_BYTES;
    pub const EMPTY: Self = Self {
        words: [0; _],
        word_count: 0,
        text: [0; _],
        text_length: 0,
        word_index: [0; _],
        text_index: [0; _],
        votes: [(0, 0); _],
    };

    #[inline(always)]
    pub fn word(&self, entry: usize) -> Option<u64> {
        self.words[..self.word_count].get(entry).copied()
    }

    /// A line's worth of text from some place, and the bytes that are known from there.
    #[inline(always)]
    pub fn text_from(&self, source: usize) -> (&[u8; Line::BYTES], usize) {
        let text = self.text[source.min(TEXT_BYTES)..].first_chunk().expect("zeros follow");
        (text, self.text_length.saturating_sub(source))
    }

    /// The earliest entry that is `value` but for its low bits.
    #[inline(always)]
    pub fn word_like(&self, value: u64, blur: u32) -> Option<(u16, u64)> {
        let entry = self.word_index[hash(value >> blur, blur).0].wrapping_sub(1);
        self.word(entry.into()).filter(|word| (word ^ value) >> blur == 0).map(|word| (entry, word))
    }

    /// A place in the text that starts with the bytes of `phrase`, found without a branch.
    #[inline(always)]
    pub fn text_like(&self, phrase: u32) -> Option<usize> {
        let source = usize::from(self.text_index[phrase_hash(phrase).0].wrapping_sub(1));
        let (text, known) = self.text_from(source);
        ((known > 0) & (text.as_chunks().0[0] == phrase.to_le_bytes())).then_some(source)
    }

    /// Counts a vote, and says whether the candidate now has the `lead` that admits it.
    fn elects(&mut self, (slot, tag): (usize, u8), lead: usize) -> bool {
        let (leader, votes) = &mut self.votes[slot];
        if *votes == 0 {
            *leader = tag;
        }
        *votes = if *leader == tag { *votes + 1 } else { *votes - 1 };
        let elected = usize::from(*votes) >= lead;
        if elected {
            *votes = 0;
        }
        elected
    }

    /// Lets the costly parts of a line stand for entry. The fuller the dictionary, the more votes
    /// an entry needs, which keeps room for what the program does later.
    pub fn learn(&mut self, line: &Line, layer: &Layer) {
        let (bytes, mut taken) = (line.to_bytes(), 0);
        for (kind, words) in layer.segments() {
            for word in words.filter(|&word| layer.cost(kind, word) >= COSTLY) {
                let value = line.0[word];
                if kind == WIDE_32 {
                    self.offer_word((value as u32).into());
                    self.offer_word(value >> 32);
                } else {
                    self.offer_word(value);
                }
                for at in (8 * word..8 * word + 8).filter(|_| kind == TEXT || kind == RAW) {
                    if at >= taken {
                        taken = at + self.offer_text(&bytes[at..]);
                    }
                }
            }
        }
    }

    /// A word stands for itself and, at twice the votes, for its neighbourhoods.
    fn offer_word(&mut self, value: u64) {
        if self.word_count == WORDS || value < 1 << 10 {
            return;
        }
        let lead = 3 + self.word_count / 16;
        let mut elected = false;
        for blur in BLURS {
            if value >> blur > 0 && self.word_like(value, blur).is_none() {
                elected |= self.elects(hash(value >> blur, blur), lead << usize::from(blur > 0));
            }
        }
        if elected {
            self.words[self.word_count] = value;
            self.word_count += 1;
            for blur in BLURS {
                if self.word_like(value, blur).is_none() {
                    self.word_index[hash(value >> blur, blur).0] = self.word_count as u16;
                }
            }
        }
    }

    /// Gives the bytes that it added.
    fn offer_text(&mut self, text: &[u8]) -> usize {
        let phrase_of = |text: &[u8]| text.first_chunk().copied().map(u32::from_le_bytes);
        let Some(phrase) = phrase_of(text) else { return 0 };
        let (start, lead) = (self.text_length, 3 + self.text_length / 400);
        let length = text.len().min(EXCERPT).min(TEXT_BYTES - start);
        if length < PHRASE
            || self.text_like(phrase).is_some()
            || !self.elects(phrase_hash(phrase), lead)
        {
            return 0;
        }
        self.text[start..start + length].copy_from_slice(&text[..length]);
        self.text_length += length;
        for (source, phrase) in (start..).zip(text[..length].windows(PHRASE).filter_map(phrase_of))
        {
            if self.text_like(phrase).is_none() {
                self.text_index[phrase_hash(phrase).0] = source as u16 + 1;
            }
        }
        length
    }
}
