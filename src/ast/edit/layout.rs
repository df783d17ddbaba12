//! Lines the rewrite up with the pattern, so that only what differs is changed.
//!
//! Where both have the same neighbours, the code between them stays as it was: its line breaks, its comments, its
//! trailing comma. A gap is named by the item that follows it.

use super::recipe::Slot;
use crate::ast::template::{Token, is_wildcard};

/// Past this many cells, only the common start and end are lined up.
const MAX_CELLS: usize = 1 << 20;

/// The layout of the rewrite for the items that a match has.
pub struct Layout<'r> {
    pub entries: Vec<Entry<'r>>,
    /// The gaps of the match that come after the last entry.
    pub last_gaps: Vec<usize>,
}

pub struct Entry<'r> {
    pub slot: Slot<'r>,
    /// Its position in the whole rewrite.
    pub index: usize,
    /// The item of the match that it stands in for.
    pub twin: Option<usize>,
    /// The gap of the match that may serve as the one before it.
    pub gap: Option<Inherited>,
    /// Gaps of the match that have no other place than before it.
    pub orphans: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Inherited {
    pub index: usize,
    /// It lies between the same two items in both.
    pub is_between_twins: bool,
    /// The pattern and the rewrite have the same whitespace there.
    pub is_same: bool,
    /// The pattern or the rewrite breaks the line there.
    pub is_broken: bool,
}

impl<'r> Layout<'r> {
    /// `items` are those of the pattern that the match has, each with the whitespace before it in the pattern.
    pub fn new(items: &[(Token, &str)], slots: &[Slot<'r>], is_empty: impl Fn(usize) -> bool) -> Self {
        let mut entries = without_empty(slots, is_empty);
        let (old, new): (Vec<_>, Vec<_>) =
            (items.iter().map(|(token, _)| *token).collect(), entries.iter().map(|entry| entry.slot.token).collect());
        let twins = pair_closers(align(&old, &new), &old, &new);
        let mut last_gaps = Vec::new();
        let mut left: Option<(usize, usize)> = None;
        for right in twins.into_iter().map(Some).chain([None]) {
            let (first, first_entry) = left.map_or((0, 0), |(i, j)| (i + 1, j + 1));
            let (last, last_entry) = right.unwrap_or((old.len(), new.len()));
            let is_between_twins = left.is_some() && right.is_some() && (first, first_entry) == (last, last_entry);
            let mut gaps: Vec<_> = (first.max(1)..(last + 1).min(old.len())).collect();
            // A line break belongs to the closing bracket or the dot after it, or the opening bracket before it.
            let by_right = right.filter(|&(i, _)| is_between_twins || old[i].closes() || old[i].is_one_of(".?"));
            let by_left = left.filter(|&(i, _)| old[i].opens() || old[i].is_one_of(",:"));
            for (index, at) in by_right.into_iter().chain(by_left.map(|_| (first, first_entry))) {
                let Some(entry) = entries.get_mut(at).filter(|entry| at > 0 && entry.gap.is_none()) else { continue };
                if gaps.contains(&index) && !entry.slot.is_gap_literal {
                    gaps.retain(|gap| *gap != index);
                    let (theirs, ours) = (items[index].1, entry.slot.gap);
                    let is_broken = theirs.contains('\n') || ours.contains('\n');
                    entry.gap = Some(Inherited { index, is_between_twins, is_same: theirs == ours, is_broken });
                }
            }
            let from = if left.is_some() || right.is_none() { first_entry } else { last_entry };
            match entries.iter_mut().skip(from).find(|entry| !entry.slot.is_gap_literal) {
                Some(entry) => entry.orphans.extend(gaps),
                None => last_gaps.extend(gaps),
            }
            if let Some((i, j)) = right {
                entries[j].twin = Some(i);
            }
            left = right;
        }
        Self { entries, last_gaps }
    }
}

/// The rewrite without the metavariables that took nothing, and without the separator beside each.
fn without_empty<'r>(slots: &[Slot<'r>], is_empty: impl Fn(usize) -> bool) -> Vec<Entry<'r>> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut hole: Option<&str> = None;
    for (index, mut slot) in slots.iter().copied().enumerate() {
        let before = entries.last().map(|entry| entry.slot.token);
        let starts_item = before.is_none_or(|token| token.opens() || token.is_one_of(",;<|"));
        if is_empty(index) && !slot.is_literal {
            hole.get_or_insert(slot.gap);
            continue;
        }
        if let Some(gap) = hole {
            if starts_item && slot.token.is_one_of(",;") {
                continue;
            }
            let ends_list = slot.token.closes() || slot.token.is_one_of(">|");
            if ends_list && before.is_some_and(|token| token.is_one_of(",")) {
                entries.pop();
            }
            slot.gap = if ends_list || gap.is_empty() && !starts_item { slot.gap } else { gap };
            hole = None;
        }
        entries.push(Entry { slot, index, twin: None, gap: None, orphans: Vec::new() });
    }
    if hole.is_some() && entries.last().is_some_and(|entry| entry.slot.token.is_one_of(",")) {
        entries.pop();
    }
    entries
}

/// What it is worth to line these up. A renamed word or another metavariable keeps the same surroundings.
fn worth(old: Token, new: Token) -> Option<u32> {
    match (old, new) {
        (Token::Var { name: a, .. }, Token::Var { name: b, .. }) => Some(if a == b && !is_wildcard(a) { 5 } else { 2 }),
        _ if old == new => Some(3),
        _ => (old.is_word() && new.is_word()).then_some(1),
    }
}

/// The best ascending pairs, closing brackets aside. Each pair next to another scores one more.
fn align(old: &[Token], new: &[Token]) -> Vec<(usize, usize)> {
    if old.len() * new.len() > MAX_CELLS {
        let same = |&(i, j): &(usize, usize)| old[i] == new[j];
        let mut pairs: Vec<_> = (0..old.len()).zip(0..new.len()).take_while(same).collect();
        let from = pairs.len();
        pairs.extend((from..old.len()).rev().zip((from..new.len()).rev()).take_while(same));
        pairs.sort();
        return pairs;
    }
    // For each pair of suffixes: the best score, and the best that pairs their first items.
    let mut table = vec![vec![(0u32, 0u32); new.len() + 1]; old.len() + 1];
    let after = |(best, paired): (u32, u32)| best.max(paired + u32::from(paired > 0));
    for i in (0..old.len()).rev() {
        for j in (0..new.len()).rev() {
            let paired = worth(old[i], new[j]).map_or(0, |worth| worth + after(table[i + 1][j + 1]));
            table[i][j] = (paired.max(table[i + 1][j].0).max(table[i][j + 1].0), paired);
        }
    }
    let mut pairs = Vec::new();
    let (mut i, mut j, mut is_adjacent) = (0, 0, false);
    while i < old.len() && j < new.len() {
        let (best, paired) = table[i][j];
        is_adjacent = paired > 0 && paired + u32::from(is_adjacent) >= best;
        if is_adjacent {
            pairs.push((i, j));
            (i, j) = (i + 1, j + 1);
        } else if table[i + 1][j].0 == best {
            i += 1;
        } else {
            j += 1;
        }
    }
    pairs
}

/// Pairs each closing bracket with the one that closes its opening bracket's twin.
fn pair_closers(mut pairs: Vec<(usize, usize)>, old: &[Token], new: &[Token]) -> Vec<(usize, usize)> {
    let closer = |tokens: &[Token], opener: usize| {
        let mut depth = 0;
        (opener..tokens.len()).find(|&at| {
            depth += i32::from(tokens[at].opens()) - i32::from(tokens[at].closes());
            depth == 0
        })
    };
    pairs.retain(|&(i, _)| !old[i].closes());
    let openers = pairs.iter().filter(|&&(i, _)| old[i].opens());
    let closers: Vec<_> = openers.filter_map(|&(i, j)| closer(old, i).zip(closer(new, j))).collect();
    for (i, j) in closers {
        let at = pairs.partition_point(|pair| pair.0 < i);
        if pairs[..at].last().is_none_or(|pair| pair.1 < j) && pairs.get(at).is_none_or(|pair| pair.1 > j) {
            pairs.insert(at, (i, j));
        }
    }
    pairs
}
