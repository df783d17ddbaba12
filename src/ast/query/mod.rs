//! A pattern or rule, compiled for each language when its first file comes up.

mod context;
mod near;
mod reading;
mod required;
mod rule;

use std::sync::{
    OnceLock,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use ast_grep_config::RuleCore;
use ast_grep_core::{Matcher, matcher::MatcherExt};
pub use near::{Miss, Sketch, likeness};
use reading::Reader;
pub use reading::{RECEIVER, Reading, is_many, parts};
use required::{Required, Text, Words};
use rule::Rule;

use super::{
    language::{self, Lang, Wanted},
    options::{AstOptions, Strictness},
    template,
    tree::{Document, Found, Node, Syntax},
};
use crate::{
    cancel::Cancel,
    error::{Code, Error, Result},
    workspace::Needs,
};

/// For a pattern, a rule or a rewrite.
const MAX_INPUT_BYTES: usize = 16 << 10;

pub fn check_length(name: &str, input: &str) -> Result<()> {
    if input.len() <= MAX_INPUT_BYTES {
        return Ok(());
    }
    let message = format!("`{name}` is over {MAX_INPUT_BYTES} bytes. Shorten it with metavariables such as $$$BODY.");
    Err(Error::new(Code::TooLarge, message))
}

pub struct Query<'a> {
    pub options: &'a AstOptions,
    pub wanted: Wanted,
    /// For finding the pattern in text that is not parsed. Only with `lenient`.
    pub sketch: Option<Sketch>,
    pub rule: Option<Rule>,
    words: Words,
    cancel: &'a Cancel,
    was_cut: AtomicBool,
    programs: [OnceLock<Result<Program, String>>; Lang::all_langs().len()],
}

impl<'a> Query<'a> {
    pub fn new(options: &'a AstOptions, cancel: &'a Cancel) -> Result<Self> {
        let inputs = [("pattern", &options.pattern), ("rule", &options.rule)];
        for (name, input) in inputs {
            check_length(name, input.as_deref().unwrap_or_default())?;
        }
        if inputs.iter().all(|(_, input)| input.as_deref().is_none_or(|input| input.trim().is_empty())) {
            return Err(Error::invalid_arg("Give a `pattern`, such as console.log($$$ARGS), or a YAML `rule`."));
        }
        if options.selector.is_some() && options.pattern.is_none() {
            return Err(Error::invalid_arg(
                "`selector` picks a node of `pattern`. In a rule, put it beside \"context\".",
            ));
        }
        let rule = options.rule.as_deref().map(|yaml| Rule::parse(yaml, options)).transpose()?;
        let lang = options.lang.as_deref().or(rule.as_ref().and_then(|rule| rule.language.as_deref()));
        let sketch = options.pattern.as_deref().filter(|_| options.scope.lenient).and_then(Sketch::new);
        let wanted = Wanted::parse(lang)?;
        let is_spelled = matches!(options.strictness, Strictness::Cst | Strictness::Smart | Strictness::Template);
        let has_words = is_spelled && options.selector.is_none() && !matches!(wanted, Wanted::One(_));
        let words = Words::new(options.pattern.as_deref().filter(|_| has_words).unwrap_or_default());
        Ok(Self {
            options,
            wanted,
            sketch,
            rule,
            words,
            cancel,
            was_cut: false.into(),
            programs: [const { OnceLock::new() }; _],
        })
    }

    /// What the index may rule files out by.
    pub fn needs(&self) -> Needs {
        let own = match self.wanted {
            Wanted::One(_) => {
                let covered = Lang::all_langs().iter().filter(|lang| self.wanted.covers(**lang));
                Needs::any(covered.filter_map(|lang| self.program(*lang)).map(|program| program.required.needs()))
            }
            _ => self.words.needs(),
        };
        let sketched = self.sketch.iter().map(|sketch| Needs::all(sketch.words.iter().map(|word| Needs::text(word))));
        Needs::any(sketched.chain([own]))
    }

    /// The program to run on `code`, unless its text rules out a match.
    pub fn program_for(&self, lang: Lang, code: &str) -> Option<&Program> {
        self.words.are_in(code, lang).then(|| self.program(lang))?.filter(|program| program.required.is_in(code))
    }

    /// `None` if the query cannot be read in this language.
    pub fn program(&self, lang: Lang) -> Option<&Program> {
        let compile = || {
            let program = self.compile(lang);
            self.was_cut.fetch_or(self.cancel.is_stopped(), Relaxed);
            program
        };
        self.programs[lang as usize].get_or_init(compile).as_ref().ok()
    }

    /// Whether the call was stopped while the query was read, which can make it look invalid.
    pub fn was_cut(&self) -> bool {
        self.was_cut.load(Relaxed)
    }

    /// The metavariables that the query spells, whether or not its language takes them as such.
    pub fn variables(&self) -> Vec<&str> {
        let texts = [&self.options.pattern, &self.options.rule].into_iter().flatten();
        let spelled = texts.flat_map(|text| template::variables(text)).map(|(name, _)| name);
        spelled.chain(self.rule.iter().flat_map(Rule::derived)).collect()
    }

    /// The languages met so far in which the query has a syntax error or is no query at all, with the reason.
    pub fn invalid(&self) -> impl Iterator<Item = (Lang, &str)> {
        self.compiled().filter_map(|(lang, program)| match program {
            Ok(program) => program.is_flawed.then_some((lang, "it has a syntax error")),
            Err(reason) => Some((lang, reason.trim_end_matches('.'))),
        })
    }

    /// The error for a query that is valid in none of the languages met, prose and data aside.
    pub fn error(&self) -> Option<Error> {
        let has_code = self.compiled().any(|(lang, _)| !language::is_data(lang));
        let counts = |lang: Lang| !has_code || !language::is_data(lang);
        let invalid: Vec<_> = self.invalid().filter(|(lang, _)| counts(*lang)).collect();
        let (_, reason) = invalid.first()?;
        if invalid.len() < self.compiled().filter(|(lang, _)| counts(*lang)).count() {
            return None;
        }
        let langs = crate::page::listed(invalid.iter().map(|(lang, _)| language::name(*lang)));
        Some(Error::invalid_pattern(match self.rule {
            Some(_) => format!("Invalid `rule` for {langs}: {reason}."),
            None => format!(
                "Invalid `pattern` for {langs}: {reason}. Write one whole expression, statement or declaration, \
                 with $A for a node and $$$A for any number, or give the code around it and a `selector`."
            ),
        }))
    }

    fn compiled(&self) -> impl Iterator<Item = (Lang, &Result<Program, String>)> {
        Lang::all_langs().iter().filter_map(|&lang| Some((lang, self.programs[lang as usize].get()?)))
    }

    fn compile(&self, lang: Lang) -> Result<Program, String> {
        let AstOptions { pattern, selector, strictness, scope, .. } = self.options;
        let reader = Reader { lang, strictness: *strictness, lenient: scope.lenient, cancel: self.cancel };
        if let Some(rule) = &self.rule {
            let rule::Compiled { matcher, required, own, is_flawed } = rule.compile(&reader)?;
            let kinds = matcher.potential_kinds().map(|kinds| kinds.iter().map(|kind| kind as u16).collect());
            let (others, anchor, seeks_misses) = Default::default();
            return Ok(Program { rule: Some(matcher), own, others, required, anchor, kinds, is_flawed, seeks_misses });
        }
        let mut own = reader.read(pattern.as_deref().unwrap_or_default(), selector.as_deref());
        if own.is_empty() {
            return Err(match selector {
                Some(kind) => format!("it holds no node of the kind {kind}"),
                None => "it is not one node. For a sequence of statements, use a `rule` with \"follows\"".into(),
            });
        }
        let texts: Vec<_> = own.iter().map(|reading| Required::texts(reading, *strictness)).collect();
        let is_shared = |text: &&Text| texts.iter().all(|all| all.iter().any(|other| other.text == text.text));
        Ok(Program {
            rule: None,
            anchor: texts[0].iter().find(is_shared).cloned(),
            required: Required::Any(texts.into_iter().map(Required::all).collect()),
            kinds: own[0].kind.map(|kind| vec![kind]),
            is_flawed: own[0].is_flawed,
            seeks_misses: scope.lenient && *strictness == Strictness::Smart && !own[0].is_flawed,
            others: own.split_off(1),
            own,
        })
    }
}

pub struct Program {
    rule: Option<RuleCore>,
    /// The pattern, or those of the rule that can describe the matched node itself.
    pub own: Vec<Reading>,
    /// What else the pattern could mean.
    others: Vec<Reading>,
    required: Required,
    /// Text that every match holds.
    anchor: Option<Text>,
    kinds: Option<Vec<u16>>,
    pub is_flawed: bool,
    seeks_misses: bool,
}

impl Program {
    /// Whether a tree with a node of this kind is worth a look.
    pub fn wants(&self, kind: u16) -> bool {
        self.seeks_misses || self.may_match(kind)
    }

    fn may_match(&self, kind: u16) -> bool {
        self.kinds.as_ref().is_none_or(|kinds| kinds.contains(&kind))
    }

    /// The metavariables that a match can bind.
    pub fn binds(&self, name: &str) -> bool {
        match &self.rule {
            Some(rule) => rule.defined_vars().contains(name),
            None => self.own[0].pattern.defined_vars().contains(name),
        }
    }

    fn candidates<'s>(&'s self, syntax: &'s Syntax, mut visit: impl FnMut(Node<'s>) -> bool) {
        match &self.anchor {
            Some(anchor) => syntax.holding(anchor.offsets(&syntax.text)).all(&mut visit),
            None => syntax.root().subtree().all(&mut visit),
        };
    }

    /// Hands over each match, outer ones first, and returns the places that nearly matched.
    pub fn run<'d>(
        &'d self,
        document: &'d Document,
        sketch: Option<&Sketch>,
        mut take: impl FnMut(Node<'d>, Found<'d>),
    ) -> Vec<(usize, Miss)> {
        let mut search = self.seeks_misses.then(|| near::Search::new(&self.own[0], &self.others, sketch));
        self.candidates(document.syntax(), |node| {
            let found = self.may_match(node.kind()).then(|| match &self.rule {
                Some(rule) => rule.match_node(document.adopt(node)),
                None => self.own[0].pattern.match_node(document.adopt(node)),
            });
            match (found.flatten(), &mut search) {
                (Some(found), search) => {
                    search.iter_mut().for_each(|search| search.matched(node));
                    take(node, found);
                }
                (None, Some(search)) => search.look(document, node),
                (None, None) => {}
            }
            document.step()
        });
        search.map(near::Search::finish).unwrap_or_default()
    }
}
