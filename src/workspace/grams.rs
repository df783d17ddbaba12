//! The short runs of text that filters record and patterns require.
//!
//! Bytes fall into 63 symbols, ignoring case, so four make a 24-bit gram. A gram is three word symbols, or four symbols
//! of which at most one is punctuation. None spans a line end. One with digits and no letters is also recorded with
//! `ANY_DIGIT` in their place, which is what a pattern such as `\d{4}-\d{2}` can ask for.

use std::{borrow::Cow, ops::RangeInclusive};

use bstr::ByteSlice;

pub const BITS: u32 = 24;
pub const MASK: u32 = (1 << BITS) - 1;

const BREAK: u8 = 0;
const SPACE: u8 = 1;
const LAST_PUNCTUATION: u8 = 4;
pub const DIGITS: RangeInclusive<u8> = 6..=15;
pub const ANY_DIGIT: u8 = 17;
const FIRST_LETTER: u8 = 18;
/// Fills the first place of a gram of three.
const SHORT: u32 = 63 << 18;

pub static SYMBOL: [u8; 256] = {
    let mut table = [0; 256];
    let mut index = 0;
    while index < 256 {
        let byte = (index as u8).to_ascii_lowercase();
        table[index] = match byte {
            b'\n' | b'\r' => BREAK,
            b' ' | b'\t' => SPACE,
            b'(' => 2,
            b'.' => 3,
            b'_' => 5,
            b'0'..=b'9' => 6 + byte - b'0',
            b'-' => 16,
            b'a'..=b'z' => FIRST_LETTER + (byte - b'a'),
            b'\\' => 44,
            0x80.. => 45 + byte % 18,
            _ => LAST_PUNCTUATION,
        };
        index += 1;
    }
    table
};

/// Respells the characters outside ASCII that patterns take for ASCII ones: digits, and when case is ignored the Kelvin
/// sign and long s.
pub fn fold_to_ascii(text: &[u8]) -> Cow<'_, [u8]> {
    let (mut folded, mut copied, mut at) = (Vec::new(), 0, 0);
    while let Some(ahead) = text[at..].find_non_ascii_byte() {
        let (wide, length) = bstr::decode_utf8(&text[at + ahead..]);
        at += ahead + length;
        let ascii = match wide {
            Some('\u{212A}') => b'k',
            Some('\u{17F}') => b's',
            // Before Arabic, and among the symbols, what counts as numeric is no digit: ², ½, Ⅳ.
            Some(c @ ('\u{660}'..='\u{1FFF}' | '\u{A000}'..)) if c.is_numeric() => b'0',
            _ => continue,
        };
        folded.extend_from_slice(&text[copied..at - length]);
        folded.push(ascii);
        copied = at;
    }
    if copied == 0 { text.into() } else { [&folded, &text[copied..]].concat().into() }
}

fn symbols(gram: u32) -> impl Iterator<Item = u8> {
    [18, 12, 6, 0].into_iter().map(move |shift| (gram >> shift & 63) as u8)
}

/// `gram` with `ANY_DIGIT` for each digit, if it has some and no letters.
#[inline]
pub fn blur(gram: u32) -> Option<u32> {
    let is_digit = |symbol| DIGITS.contains(&symbol) || symbol == ANY_DIGIT;
    let is_numeric = symbols(gram).all(|symbol| !(FIRST_LETTER..63).contains(&symbol)) && symbols(gram).any(is_digit);
    is_numeric
        .then(|| symbols(gram).fold(0, |all, symbol| slide(all, if is_digit(symbol) { ANY_DIGIT } else { symbol })))
}

/// What stands for a blurred gram. There are few, and often one alone decides, so each gets more bits.
pub fn copies(blurred: u32) -> [u32; 6] {
    std::array::from_fn(|copy| blurred | (copy as u32) << BITS)
}

/// The grams that a filter must hold for a text with `gram` in it.
pub fn required(gram: u32) -> impl Iterator<Item = u32> {
    let is_vague = symbols(gram).any(|symbol| symbol == ANY_DIGIT);
    blur(gram).filter(|_| is_vague).into_iter().flat_map(copies).chain((!is_vague).then_some(gram))
}

/// The last four symbols after one more.
#[inline]
pub fn slide(window: u32, symbol: u8) -> u32 {
    (window << 6 | u32::from(symbol)) & MASK
}

/// By symbol: 1 for punctuation, 2 for a line end, `LETTER` for a letter. Four of them can be summed.
static WEIGHT: [u8; 64] = {
    let mut table = [LETTER; 64];
    let mut symbol = 0;
    while symbol < FIRST_LETTER {
        table[symbol as usize] = (symbol <= LAST_PUNCTUATION) as u8 + (symbol == BREAK) as u8;
        symbol += 1;
    }
    table
};
const LETTER: u8 = 16;

/// The grams that end where a window does.
pub struct Ending {
    /// That of four and that of three, each with whether it is one.
    pub grams: [(u32, bool); 2],
    pub has_letter: bool,
}

#[inline]
pub fn ending(window: u32) -> Ending {
    let weight = |shift: u32| WEIGHT[(window >> shift & 63) as usize];
    let last_three = weight(0) + weight(6) + weight(12);
    let grams = [(window, (last_three + weight(18)) % LETTER <= 1), (window | SHORT, last_three % LETTER == 0)];
    Ending { grams, has_letter: last_three >= LETTER }
}

/// The gram of four and the gram of three that end at each of `symbols`.
pub fn all(symbols: &[u8]) -> impl Iterator<Item = [Option<u32>; 2]> {
    symbols.iter().scan(0, |window, &symbol| {
        *window = slide(*window, symbol);
        Some(ending(*window).grams.map(|(gram, is_one)| is_one.then_some(gram)))
    })
}

/// A bit that stands for a gram, in a filter of any size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Probe(u32);

impl Probe {
    /// A gram of three gets two bits, and so does one across a space: a short word or a phrase has little else.
    #[inline]
    fn are_two(gram: u32) -> bool {
        (gram & SHORT == SHORT) | (gram >> 12 & 63 == u32::from(SPACE)) | (gram >> 6 & 63 == u32::from(SPACE))
    }

    /// Any other gets the same bit twice, which spares a branch.
    #[inline]
    pub fn all(gram: u32) -> impl Iterator<Item = Self> {
        let hash = u64::from(gram).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let hash = (hash ^ hash >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93);
        [Self((hash >> 32) as u32), Self((hash >> if Self::are_two(gram) { 8 } else { 32 }) as u32)].into_iter()
    }

    pub fn count(grams: &[u32]) -> usize {
        grams.len() + grams.iter().filter(|&&gram| Self::are_two(gram)).count()
    }

    #[inline]
    pub fn row(self, rows: usize) -> usize {
        ((u64::from(self.0) * rows as u64) >> 32) as usize
    }
}
