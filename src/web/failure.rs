//! A provider's error, from an HTTP status or from inside a reply, as one of ours.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::Value;

use super::{Provider, json::Json};
use crate::error::{Code, Error};

#[derive(Default)]
pub struct Failure {
    status: Option<u16>,
    /// The provider's names for the error, such as `rate_limit_error`.
    kinds: Vec<String>,
    message: String,
    pub wait: Option<Duration>,
}

impl Failure {
    pub fn from_status(status: u16, body: &[u8]) -> Self {
        let failure = match serde_json::from_slice::<Value>(body) {
            Ok(json) => Self::from_json(json.get(0).unwrap_or(&json)),
            Err(_) => Self { message: page_text(body), ..Self::default() },
        };
        Self { status: Some(status), ..failure }
    }

    /// Reads every shape in use: `{error: {...}}`, `{error: "..."}`, `{detail: "..."}` and a bare error object.
    pub fn from_json(json: &Value) -> Self {
        let error = if json["error"].is_object() { &json["error"] } else { json };
        let details = error["details"].items();
        let kinds = ["type", "code", "status", "error_code"].map(|field| &error[field]);
        let kinds = kinds.into_iter().chain(details.iter().map(|detail| &detail["reason"])).filter_map(Json::text);
        let mut kinds: Vec<_> = kinds.filter(|kind| *kind != "error").map(str::to_owned).take(4).collect();
        kinds.dedup();
        let said = [&error["message"], &error["error"], &error["detail"], &error["metadata"]["raw"], error];
        let delay = details.iter().find_map(|detail| detail["retryDelay"].text()?.strip_suffix('s')?.parse().ok());
        let reset = || {
            let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?;
            Duration::from_secs(error["resets_at"].as_u64()?).checked_sub(now)
        };
        Self {
            status: error["code"].as_u64().and_then(|code| code.try_into().ok()),
            kinds,
            message: said.into_iter().filter_map(Json::text).collect::<Vec<_>>().join(": "),
            wait: delay.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(reset),
        }
    }

    pub fn named(kind: &str) -> Self {
        Self { kinds: vec![kind.to_owned()], ..Self::default() }
    }

    fn is(&self, names: &[&str]) -> bool {
        self.kinds.iter().any(|kind| names.contains(&kind.as_str()))
    }

    fn is_billing(&self) -> bool {
        let kinds = ["billing_error", "insufficient_quota", "exceeded_current_quota_error", "usage_not_included"];
        self.status == Some(402) || self.is(&kinds)
    }

    /// Whether waiting a few seconds cannot help, whatever the status suggests.
    pub fn is_lasting(&self) -> bool {
        self.is_billing() || self.is(&["usage_limit_reached", "subscription_sharing_usage_limit_exceeded"])
    }

    /// The provider's own words come last, because the message is cut to length.
    pub fn error(&self, provider: Provider) -> Error {
        let auth = ["authentication_error", "permission_error", "invalid_api_key", "API_KEY_INVALID"];
        let rate = ["rate_limit_error", "rate_limit_exceeded", "too_many_requests", "usage_limit_reached"];
        let wait = self.wait.map(|wait| format!("in {} s", wait.as_secs_f64().ceil()));
        let wait = wait.as_deref().unwrap_or("later");
        let (code, what, remedy) = match self.status {
            _ if self.is_billing() => (Code::Provider, "wants payment", "Check the account's plan and credit".into()),
            status if matches!(status, Some(401 | 403)) || self.is(&auth) => {
                (Code::Auth, "refused the credentials", "Check the key and what it may use, or log in again".into())
            }
            status if status == Some(429) || self.is(&rate) => {
                (Code::RateLimit, "is limiting requests", format!("Try again {wait}"))
            }
            Some(300..400) => {
                (Code::Provider, "sent a redirect", "Redirects are not followed: set the final base URL".into())
            }
            Some(400 | 404 | 405 | 422) => (
                Code::Provider,
                "rejected the search",
                "Check the base URL, and that this model and account can search the web".into(),
            ),
            _ if self.is(&["query_too_long", "request_too_large"]) => {
                (Code::Provider, "rejected the search", "Shorten the query".into())
            }
            _ => (Code::Provider, "could not search", format!("Try again {wait}")),
        };
        let labels: Vec<_> =
            self.status.iter().map(|status| format!("HTTP {status}")).chain(self.kinds.clone()).collect();
        let labels = if labels.is_empty() { String::new() } else { format!(" ({})", labels.join(", ")) };
        let said = if self.message.trim().is_empty() { "" } else { " It said: " };
        Error::new(code, format!("{provider} {what}{labels}. {remedy}.{said}{}", self.message))
    }
}

/// What a body that is not JSON says: of an HTML page, only the title.
pub fn page_text(body: &[u8]) -> String {
    let text = String::from_utf8_lossy(body);
    if !text.trim_start().starts_with('<') {
        return text.into_owned();
    }
    let title = text.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>"));
    title.map_or_else(|| "an HTML page".into(), |(title, _)| html_escape::decode_html_entities(title).into_owned())
}
