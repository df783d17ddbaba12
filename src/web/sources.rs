//! The pages of a search, each once, numbered in the order in which the answer cites them.

use rustc_hash::FxHashMap;
use url::{Position, Url};

use super::{Source, line::one_line};

const TITLE_CHARS: usize = 200;
const URL_BYTES: usize = 2048;

/// A page's place in `Sources`.
pub type Id = usize;

struct Page {
    url: Url,
    title: Option<String>,
    /// Whether the provider named it, as opposed to the model writing it into the text.
    reported: bool,
    number: Option<usize>,
}

#[derive(Default)]
pub struct Sources {
    pages: Vec<Page>,
    by_address: FxHashMap<String, Id>,
    cited: usize,
}

impl Sources {
    /// A page that the provider named. `None` if `url` is not a web address.
    pub fn report(&mut self, url: &str, title: Option<&str>) -> Option<Id> {
        let id = self.add(url)?;
        let page = &mut self.pages[id];
        page.reported = true;
        if page.title.is_none() {
            let title = title.map(|title| one_line(&html_escape::decode_html_entities(title), TITLE_CHARS));
            // xAI may give a citation's number as its title.
            page.title = title.filter(|title| !title.is_empty() && title.parse::<u8>().is_err() && title != url);
        }
        Some(id)
    }

    /// A page that the text links to. `None` if `url` is not a web address.
    pub fn add(&mut self, url: &str) -> Option<Id> {
        let mut url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        if url.as_str().len() > URL_BYTES {
            return None;
        }
        if let Some(query) = url.query() {
            let kept = query.split('&').filter(|pair| !pair.starts_with("utm_")).collect::<Vec<_>>().join("&");
            url.set_query(Some(kept.as_str()).filter(|kept| !kept.is_empty()));
        }
        let id = *self.by_address.entry(address(&url)).or_insert(self.pages.len());
        match self.pages.get_mut(id) {
            // One entry now stands for several parts of the page.
            Some(page) if page.url.fragment() != url.fragment() => page.url.set_fragment(None),
            Some(_) => {}
            None => self.pages.push(Page { url, title: None, reported: false, number: None }),
        }
        Some(id)
    }

    pub fn number(&mut self, id: Id) -> usize {
        *self.pages[id].number.get_or_insert_with(|| {
            self.cited += 1;
            self.cited
        })
    }

    pub fn any_reported(&self) -> bool {
        self.pages.iter().any(|page| page.reported)
    }

    /// The list, and the numbers of the cited pages that only the model's text names.
    pub fn finish(mut self) -> (Vec<Source>, Vec<usize>) {
        self.pages.sort_by_key(|page| page.number.unwrap_or(usize::MAX));
        let unreported = self.pages.iter().filter(|page| !page.reported).filter_map(|page| page.number).collect();
        let source = |page: Page| Source { url: page.url.into(), title: page.title, cited: page.number.is_some() };
        (self.pages.into_iter().map(source).collect(), unreported)
    }
}

/// What two URLs of one page have in common. A fragment counts only where it is a route, as in `#/guide`.
fn address(url: &Url) -> String {
    let route = url.fragment().filter(|fragment| fragment.starts_with(['/', '!'])).unwrap_or_default();
    let place = url[Position::BeforeHost..Position::AfterPath].trim_end_matches('/');
    format!("{place}?{}#{route}", url.query().unwrap_or_default())
}
