//! The short runs of text that filters record and patterns require.
//!
//! Bytes fall into 63 symbols, ignoring case, so four make a 24-bit gram. A gram is three word symbols, or four symbols
//! of which at most one is punctuation. None spans a line end.

use std::borrow::Cow;

use bstr::ByteSlice;

pub const BITS: u32 = 24;
pub const MASK: u32 = (1 << BITS) - 1;

const BREAK: u8 = 0;
const LAST_PUNCTUATION: u8 = 4;
/// Fills the first place of a gram of three.
const SHORT: u32 = 63 << 18;

pub static SYMBOL: [u8; 256] = {
    let mut table = [0; 256];
    let mut index = 0;
    while index < 256 {
        let byte = (index as u8).to_ascii_lowercase();
        table[index] = match byte {
            b'\n' | b'\r' => BREAK,
            b' ' | b'\t' => 1,
            b'(' => 2,
            b'.' => 3,
            b'_' => 5,
            b'0'..=b'9' => 6 + byte - b'0',
            b'a'..=b'z' => 16 + byte - b'a',
            0x80.. => 42 + byte % 21,
            _ => LAST_PUNCTUATION,
        };
        index += 1;
    }
    table
};

/// Respells the two characters outside ASCII that match an ASCII letter when case is ignored: the Kelvin sign and long s.
pub fn fold_to_ascii(text: &[u8]) -> Cow<'_, [u8]> {
    let mut text = Cow::Borrowed(text);
    for (wide, ascii) in [("\u{212A}", "k"), ("\u{17F}", "s")] {
        if !text.is_ascii() && text.contains_str(wide) {
            text = text.replace(wide, ascii).into();
        }
    }
    text
}

/// The last four symbols after one more.
#[inline]
pub fn slide(window: u32, symbol: u8) -> u32 {
    (window << 6 | u32::from(symbol)) & MASK
}

/// The gram of four and the gram of three that end where `window` does.
#[inline]
pub fn ending(window: u32) -> [Option<u32>; 2] {
    let weight = |shift: u32| {
        let symbol = (window >> shift & 63) as u8;
        u32::from(symbol <= LAST_PUNCTUATION) + u32::from(symbol == BREAK)
    };
    let last_three = weight(0) + weight(6) + weight(12);
    [(last_three + weight(18) <= 1).then_some(window), (last_three == 0).then_some(window | SHORT)]
}

/// The `ending` at each of `symbols`.
pub fn all(symbols: &[u8]) -> impl Iterator<Item = [Option<u32>; 2]> {
    symbols.iter().scan(0, |window, &symbol| {
        *window = slide(*window, symbol);
        Some(ending(*window))
    })
}

/// One of the two bits that stand for a gram, in a filter of any size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Probe(u32);

impl Probe {
    #[inline]
    pub fn both(gram: u32) -> [Self; 2] {
        let hash = u64::from(gram).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let hash = (hash ^ hash >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93);
        [Self((hash >> 32) as u32), Self((hash >> 8) as u32)]
    }

    #[inline]
    pub fn row(self, rows: usize) -> usize {
        ((u64::from(self.0) * rows as u64) >> 32) as usize
    }
}
