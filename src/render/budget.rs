//! Keeps a whole output within the host's limits, so that the host never cuts off how to continue.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub lines: usize,
    pub bytes: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self { lines: 2000, bytes: 51_200 }
    }
}

/// An output in the order it is printed. An empty line sets the body apart from the rest.
#[derive(Clone, Debug, Default)]
pub struct Text {
    pub body: String,
    /// Whole lines, the most important first.
    pub notes: Vec<String>,
    /// How to continue. It is the last thing to be cut.
    pub footer: Option<String>,
}

impl Text {
    fn tail(&self) -> String {
        let lines: Vec<_> = self.notes.iter().chain(&self.footer).map(String::as_str).collect();
        if lines.is_empty() { String::new() } else { format!("\n\n{}", lines.join("\n")) }
    }

    fn joined(self) -> String {
        let tail = self.tail();
        self.body + &tail
    }
}

impl Budget {
    /// What `text` takes, counted as the hosts count it.
    pub fn of(text: &str) -> Self {
        Self { lines: memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1, bytes: text.len() }
    }

    pub fn holds(self, text: &str) -> bool {
        text.len() <= self.bytes && Self::of(text).lines <= self.lines
    }

    /// What is left once `text` is appended to some other text.
    pub fn without(self, text: &str) -> Self {
        let taken = Self::of(text);
        Self { lines: self.lines.saturating_sub(taken.lines - 1), bytes: self.bytes.saturating_sub(taken.bytes) }
    }

    /// The output with the most of `count` entries that fits, and their number. `render(n)` shows the first `n`.
    /// One entry is always shown, cut if need be, so that paging advances.
    pub fn page(self, count: usize, render: impl Fn(usize) -> Text) -> (String, usize) {
        // An entry takes at least a line, so a huge page is never rendered whole.
        let most = count.min(self.lines);
        let mut best = None;
        let (mut low, mut high, mut next) = (count.min(1), most, most);
        while low <= high {
            let text = render(next).joined();
            if self.holds(&text) {
                best = Some((text, next));
                low = next + 1;
            } else if next == 0 {
                break;
            } else {
                high = next - 1;
            }
            next = low.midpoint(high);
        }
        best.unwrap_or_else(|| (self.fit(render(count.min(1))), count.min(1)))
    }

    /// `text` as it is if it fits. Otherwise its body is cut, and notes are cut once they take over half the room.
    pub fn fit(self, mut text: Text) -> String {
        let whole = text.clone().joined();
        if self.holds(&whole) {
            return whole;
        }
        let body = Budget::of(&text.body);
        let for_tail = Self {
            lines: self.lines - (body.lines - 1).min(self.lines / 2),
            bytes: self.bytes - body.bytes.min(self.bytes / 2),
        };
        let notes = std::mem::take(&mut text.notes).join("\n");
        let room = for_tail.without(&text.tail()).without(if text.footer.is_some() { "\n" } else { "\n\n" });
        text.notes.extend(Some(room.cut(&notes)).filter(|notes| !notes.is_empty()));
        let tail = text.tail();
        let body = self.without(&tail).cut(&text.body);
        if body.is_empty() { self.cut(tail.trim_start()) } else { body + &tail }
    }

    /// The start of `text`, marked if anything is missing.
    pub fn cut(self, text: &str) -> String {
        const MARK: &str = "… [cut to fit]";
        if self.holds(text) {
            return text.into();
        }
        if self.lines == 0 || self.bytes < MARK.len() {
            return String::new();
        }
        let lines_end = memchr::memchr_iter(b'\n', text.as_bytes()).nth(self.lines - 1).unwrap_or(text.len());
        format!("{}{MARK}", &text[..text.floor_char_boundary(lines_end.min(self.bytes - MARK.len()))])
    }
}
