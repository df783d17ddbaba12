//! The chosen model's URL and credentials. A credential goes only where the host itself would send it.

use std::{
    fs,
    path::PathBuf,
    sync::LazyLock,
    time::{SystemTime, UNIX_EPOCH},
};

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Choice, Model};
use crate::{
    error::{Code, Error, Result},
    web::{Env, Provider, WebSearchOptions, json::Json},
};

/// What v1 shows in place of the key of a provider that is used through a login.
const PLACEHOLDER_KEY: &str = "opencode-oauth-dummy-key";

/// What the plugin looks up once the search is permitted.
#[derive(Deserialize)]
pub struct Access {
    host: Host,
    env: Env,
    /// v2: `{ type: "key", key }` or `{ type: "oauth", access, refresh, expires, metadata }`.
    #[serde(default)]
    credential: Value,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Host {
    V1,
    V2,
    /// The command, which has only the environment.
    Cli,
}

/// Where a search goes and what it carries.
struct Route {
    provider: Provider,
    url: String,
    headers: Map<String, Value>,
}

/// All options but the query and its filters. In v1 it reads the login store, so it blocks.
pub fn options(Choice { model, provider, .. }: &Choice, access: Access) -> Result<WebSearchOptions> {
    let Access { host, env, credential } = access;
    let options = WebSearchOptions { provider: Some(*provider), model: model.wire_id().into(), ..Default::default() };
    if host == Host::Cli {
        return Ok(WebSearchOptions { env, ..options });
    }
    let url = base_url(model, *provider, host, &env)?;
    let mut route = Route { provider: *provider, url, headers: model.headers.clone() };
    route.headers.retain(|_, value| value.is_string());

    // A key in the config wins in v1, and loses in v2.
    let configured = model.settings["apiKey"].text().filter(|key| *key != PLACEHOLDER_KEY);
    let stored = match host {
        Host::V1 if configured.is_some() => Value::Null,
        Host::V1 => v1_store(&env)[&model.provider_id].clone(),
        _ => credential,
    };
    // In v1 any other login belongs to a plugin of its own, and we do not know where that sends it.
    let known_login =
        host == Host::V2 || *provider == Provider::Copilot || matches!(&*model.provider_id, "openai" | "xai");
    let bearer = if stored["type"] == "oauth" && known_login {
        route.follow_login(&stored, model, host);
        Some(token(&stored, model, *provider)?)
    } else {
        model.settings["authToken"].text()
    };
    let stored_key = stored["key"].text().filter(|_| stored["type"] == "api" || stored["type"] == "key");
    let key = stored_key.or(configured).or(model.key.as_deref()).or_else(|| env.first(&model.key_variables));
    let key = match bearer {
        Some(token) if *provider == Provider::Anthropic => {
            route.set("authorization", Some(&format!("Bearer {token}")));
            None
        }
        _ => bearer.or(key),
    };
    if route.provider == Provider::OpenAi {
        route.set("openai-organization", model.settings["organization"].text());
        route.set("openai-project", model.settings["project"].text());
    }
    // Key and URL are always set, so that the environment never lends a gateway another provider's.
    Ok(WebSearchOptions {
        provider: Some(route.provider),
        api_key: Some(key.unwrap_or_default().to_owned()),
        base_url: Some(route.url),
        headers: route.headers.into(),
        env,
        ..options
    })
}

impl Route {
    fn set(&mut self, header: &str, value: Option<&str>) {
        self.headers.extend(value.map(|value| (header.into(), value.into())));
    }

    fn follow_login(&mut self, login: &Value, model: &Model, host: Host) {
        let fact = |name: &str| login[name].text().or(login["metadata"][name].text());
        let is_default = self.url == self.provider.default_url();
        match self.provider {
            Provider::Copilot if is_default => {
                let site = fact("enterpriseUrl").and_then(|site| site.rsplit("://").next());
                let own =
                    fact("apiEndpoint").map(str::to_owned).or(site.map(|site| format!("https://copilot-api.{site}")));
                self.url = own.unwrap_or_else(|| self.url.clone());
            }
            Provider::OpenAi if model.provider_id == "openai" => {
                self.provider = Provider::ChatGpt;
                // In place of these URLs, the hosts send the token to the ChatGPT backend.
                let rerouted = match host {
                    Host::V1 => self.url.trim_end_matches('/').ends_with("/v1"),
                    _ => is_default && login["methodID"] != "chatgpt-token-sharing",
                };
                if rerouted {
                    self.url = Provider::ChatGpt.default_url().into();
                }
                self.set("chatgpt-account-id", fact("accountId").or(fact("accountID")));
            }
            _ => {}
        }
    }
}

fn token<'a>(login: &'a Value, model: &Model, provider: Provider) -> Result<&'a str> {
    // Copilot's is a GitHub token that does not expire, kept in the field `refresh`.
    let (field, expires) =
        if provider == Provider::Copilot { ("refresh", None) } else { ("access", login["expires"].as_f64()) };
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64() * 1000.0;
    login[field].text().filter(|_| expires.is_none_or(|at| at == 0.0 || at > now)).ok_or_else(|| {
        let (id, name) = (&model.provider_id, model.name());
        let message = format!("The {id} login has expired. Send one message to {name}, so that OpenCode renews it.");
        Error::new(Code::Auth, message)
    })
}

fn base_url(model: &Model, provider: Provider, host: Host, env: &Env) -> Result<String> {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{([^}]+)\}").expect("a valid pattern"));
    let listed = model.catalogue_url.as_deref().filter(|url| !url.is_empty());
    let Some(url) = model.settings["baseURL"].text().or(listed) else {
        let sdks = ["anthropic", "openai", "google", "xai", "openrouter", "moonshotai", "moonshot", "github-copilot"];
        // With an unknown package, only that package knows where the key belongs.
        if !sdks.iter().any(|name| model.has_package(name)) {
            return Err(Error::invalid_arg(format!("Set `baseUrl` for the provider {}.", model.provider_id)));
        }
        let variable = provider.url_variable().filter(|_| host == Host::V1 && provider != Provider::Google);
        return Ok(variable.and_then(|name| env.get(name)).unwrap_or(provider.default_url()).to_owned());
    };
    if let Some(unset) = VARIABLE.captures_iter(url).find(|found| env.get(&found[1]).is_none()) {
        return Err(Error::invalid_arg(format!(
            "The base URL of {} needs {} to be set.",
            model.provider_id, &unset[1]
        )));
    }
    Ok(VARIABLE.replace_all(url, |found: &Captures| env.get(&found[1]).unwrap_or_default()).into_owned())
}

/// v1 shows a plugin no logins, and rewrites this store whenever it renews one.
fn v1_store(env: &Env) -> Value {
    let from_file = || {
        let home = || {
            env.get(if cfg!(windows) { "USERPROFILE" } else { "HOME" })
                .map(|home| PathBuf::from(home).join(".local/share"))
        };
        let data = env.get("XDG_DATA_HOME").map(PathBuf::from).or_else(home)?;
        serde_json::from_slice(&fs::read(data.join("opencode/auth.json")).ok()?).ok()
    };
    let given = env.get("OPENCODE_AUTH_CONTENT").and_then(|json| serde_json::from_str(json).ok());
    given.or_else(from_file).unwrap_or_default()
}
