//! Lenient reading of replies: a field that is missing or of another type counts as empty.

use serde_json::Value;

pub trait Json {
    /// A string that is not empty.
    fn text(&self) -> Option<&str>;
    fn items(&self) -> &[Value];
    fn index(&self) -> usize;
}

impl Json for Value {
    fn text(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn index(&self) -> usize {
        self.as_u64().and_then(|number| number.try_into().ok()).unwrap_or(0)
    }
}

/// Adds the counts that are present; `total` stays `None` until one is.
pub fn add<'a>(total: &mut Option<u64>, counts: impl IntoIterator<Item = &'a Value>) {
    for count in counts.into_iter().filter_map(Value::as_u64) {
        *total = Some(total.unwrap_or(0).saturating_add(count));
    }
}
