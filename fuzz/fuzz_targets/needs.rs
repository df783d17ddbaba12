//! What a regex needs never rules out a text that it matches. The texts are drawn from the regex itself.
#![no_main]

use opencode_native_tools::workspace::Needs;
use regex_syntax::hir::{Class, Hir, HirKind};

/// Appends a text that `hir` matches, unless an assertion in it fails.
fn draw(hir: &Hir, pick: &mut impl FnMut(usize) -> usize, text: &mut Vec<u8>) {
    match hir.kind() {
        HirKind::Literal(literal) => text.extend(&literal.0),
        HirKind::Class(Class::Unicode(class)) if !class.ranges().is_empty() => {
            let range = class.ranges()[pick(class.ranges().len())];
            text.extend([range.start(), range.end()][pick(2)].encode_utf8(&mut [0; 4]).bytes());
        }
        HirKind::Class(Class::Bytes(class)) if !class.ranges().is_empty() => {
            let range = class.ranges()[pick(class.ranges().len())];
            text.push([range.start(), range.end()][pick(2)]);
        }
        HirKind::Repetition(repeat) => {
            for _ in 0..repeat.min.saturating_add(pick(3) as u32).min(repeat.max.unwrap_or(u32::MAX)).min(4) {
                if text.len() < 1024 {
                    draw(&repeat.sub, pick, text);
                }
            }
        }
        HirKind::Alternation(branches) => draw(&branches[pick(branches.len())], pick, text),
        kind => kind.subs().iter().for_each(|sub| draw(sub, pick, text)),
    }
}

libfuzzer_sys::fuzz_target!(|input: (u64, &str)| {
    let (mut seed, regex) = input;
    let Ok(hir) = regex_syntax::ParserBuilder::new().utf8(false).build().parse(regex) else { return };
    let needs = Needs::regex(&hir);
    let mut pick = |count: usize| {
        seed = seed.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1);
        (seed >> 33) as usize % count
    };
    for _ in 0..4 {
        let mut text = Vec::new();
        draw(&hir, &mut pick, &mut text);
        if !needs.are_met_by(&text) {
            let matches = regex::bytes::Regex::new(regex).is_ok_and(|regex| regex.is_match(&text));
            assert!(!matches, "{regex:?} matches {:?}, which is ruled out", text.escape_ascii().to_string());
        }
    }
});
