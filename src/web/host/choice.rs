//! Which model searches.

use serde_json::Value;

use super::Model;
use crate::{
    error::{Error, Result},
    web::Provider,
};

/// Their makers borrow the Anthropic or OpenAI SDK, which says nothing about whether they can search.
const OTHER_FAMILIES: [&str; 7] = ["minimax", "glm", "qwen", "deepseek", "kimi", "mimo", "sonar"];

#[derive(Clone)]
pub struct Choice {
    pub model: Model,
    pub provider: Provider,
    /// False when it was chosen for being the session's model.
    pub tagged: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Tag {
    Always,
    Auto,
    Never,
}

/// A model tagged "always", else the active one if it can search, else one tagged "auto".
pub fn choose(models: &[Model]) -> Result<Option<Choice>> {
    // The hosts' order changes from run to run.
    let mut models: Vec<_> = models.iter().collect();
    models.sort_by_key(|model| (&model.provider_id, &model.id));
    let models = models.into_iter().map(|model| Ok((model, tag(model)?))).collect::<Result<Vec<_>>>()?;

    let with_tag = |wanted| {
        let tagged: Vec<_> = models.iter().filter(|(_, tag)| *tag == Some(wanted)).map(|(model, _)| *model).collect();
        let choice = tagged
            .iter()
            .find_map(|&model| Some(Choice { provider: recognize(model)?, model: model.clone(), tagged: true }));
        match (choice, tagged.first()) {
            // Going on to the next rule would send the query to a vendor that the user did not pick.
            (None, Some(model)) => Err(Error::invalid_arg(format!(
                "{} is tagged for web search, but cannot search. Tag a model of Anthropic, OpenAI, Google, xAI, \
                 OpenRouter or Moonshot, or a GPT model of GitHub Copilot.",
                model.name()
            ))),
            (choice, _) => Ok(choice),
        }
    };
    let active = || {
        let (model, tag) = models.iter().find(|(model, tag)| model.active && *tag != Some(Tag::Never))?;
        let provider = recognize(model)?;
        let borrowed = matches!(provider, Provider::Anthropic | Provider::OpenAi) && is_of(model, &OTHER_FAMILIES);
        (!borrowed || tag.is_some()).then(|| Choice { model: (*model).clone(), provider, tagged: false })
    };
    match with_tag(Tag::Always)?.or_else(active) {
        None => with_tag(Tag::Auto),
        choice => Ok(choice),
    }
}

fn tag(model: &Model) -> Result<Option<Tag>> {
    match &model.tag {
        Value::Null => Ok(None),
        tag if tag == "always" => Ok(Some(Tag::Always)),
        tag if tag == "auto" => Ok(Some(Tag::Auto)),
        tag if tag == "never" || tag == false => Ok(Some(Tag::Never)),
        tag => Err(Error::invalid_arg(format!(
            "The \"websearch\" option of {} is {:.40}. Set it to \"always\", \"auto\" or \"never\".",
            model.name(),
            tag.to_string()
        ))),
    }
}

fn is_of(model: &Model, families: &[&str]) -> bool {
    let name = model.wire_id().rsplit('/').next().unwrap_or_default().to_lowercase();
    families.iter().any(|family| name.starts_with(family))
}

/// By ID or by package. Providers that chat through OpenAI's package come before it, as their search differs.
fn recognize(model: &Model) -> Option<Provider> {
    let id = model.provider_id.as_str();
    let is = |name: &str| id == name || model.has_package(name);
    if id.starts_with("github-copilot") || model.has_package("github-copilot") {
        return (!is_of(model, &["claude", "gemini"])).then_some(Provider::Copilot);
    }
    let found = [
        (model.has_package("anthropic"), Provider::Anthropic),
        (model.has_package("google"), Provider::Google),
        (is("xai"), Provider::Xai),
        (is("openrouter"), Provider::OpenRouter),
        (is("moonshot") || is("moonshotai") || id == "moonshotai-cn", Provider::Moonshot),
        (is("openai"), Provider::OpenAi),
        (id == "anthropic", Provider::Anthropic),
        (id == "google", Provider::Google),
    ];
    found.into_iter().find_map(|(matches, provider)| matches.then_some(provider))
}
