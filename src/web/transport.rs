//! Sends a request and reads its reply, retrying as the Anthropic and OpenAI SDKs do.

use std::time::{Duration, SystemTime};

use reqwest::{Response, header::HeaderMap};
use serde_json::Value;

use super::{
    Provider,
    body::Body,
    client::{Connection, causes},
    endpoint::Endpoint,
    failure::Failure,
};
use crate::{
    cancel::Cancel,
    error::{Code, Error, Result},
};

const RETRIES: u32 = 2;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// How much of an error reply is read.
const ERROR_BYTES: usize = 64 * 1024;
/// How long an error reply may take after its status, which already says what went wrong.
const ERROR_WAIT: Duration = Duration::from_secs(2);

pub struct Transport<'a> {
    pub provider: Provider,
    pub endpoint: &'a Endpoint,
    pub connection: &'a Connection,
    pub cancel: &'a Cancel,
}

struct Refusal {
    error: Error,
    retry: bool,
    /// How long the server asks us to wait.
    wait: Option<Duration>,
}

impl Transport<'_> {
    pub async fn post(&self, request: &Value) -> Result<Body> {
        let request = request.to_string();
        let mut retries = 0;
        loop {
            let Refusal { error, retry, wait } = match self.send(request.clone()).await {
                // A reply that breaks off is not retried: its searches have been billed.
                Ok(response) => return self.read(response).await,
                Err(refusal) => refusal,
            };
            let wait = wait.unwrap_or_else(|| (FIRST_BACKOFF * (1 << retries)).mul_f64(1.0 - fastrand::f64() / 4.0));
            if !retry || retries == RETRIES || wait >= self.cancel.remaining() {
                return Err(error);
            }
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    async fn send(&self, request: String) -> Result<Response, Refusal> {
        let Endpoint { url, headers, .. } = self.endpoint;
        let sent = self.connection.client.post(url.clone()).headers(headers.clone()).body(request).send().await;
        let mut response = sent.map_err(|cause| self.unreachable(&causes(cause)))?;
        let status = response.status().as_u16();
        if response.status().is_success() {
            return Ok(response);
        }
        let mut body = Vec::new();
        let _ = tokio::time::timeout(ERROR_WAIT.min(self.cancel.remaining() / 2), async {
            while body.len() < ERROR_BYTES
                && let Ok(Some(chunk)) = response.chunk().await
            {
                body.extend_from_slice(&chunk);
            }
        })
        .await;
        let mut failure = Failure::from_status(status, &body);
        failure.wait = retry_after(response.headers()).or(failure.wait);
        let retry = match header(response.headers(), "x-should-retry") {
            Some("true") => true,
            Some("false") => false,
            _ => matches!(status, 408 | 409 | 429 | 500..) && !failure.is_lasting(),
        };
        Err(Refusal { error: failure.error(self.provider), retry, wait: failure.wait })
    }

    async fn read(&self, mut response: Response) -> Result<Body> {
        let provider = self.provider;
        let mut body = Body::new(provider);
        let broken = |cause| {
            Error::new(Code::Provider, format!("The reply of {provider} was cut off ({}). Try again.", causes(cause)))
        };
        while !body.is_finished()
            && let Some(chunk) = response.chunk().await.map_err(broken)?
        {
            body.push(&chunk)?;
        }
        Ok(body)
    }

    fn unreachable(&self, cause: &str) -> Refusal {
        let untrusted = cause.contains("certificate");
        let remedy = match (untrusted, &self.connection.warning, self.connection.proxy) {
            (true, Some(warning), _) => warning.message.clone(),
            (true, None, _) => "To trust a private authority, name its PEM file in NODE_EXTRA_CA_CERTS.".into(),
            (false, _, Some(variable)) => format!("Check the network, the base URL and the proxy in {variable}."),
            (false, _, None) => "Check the network and the base URL.".into(),
        };
        let message = format!("Cannot reach {} at {}: {cause}. {remedy}", self.provider, self.endpoint.authority());
        Refusal { error: Error::new(Code::Provider, message), retry: !untrusted, wait: None }
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let number = |name, unit: f64| Duration::try_from_secs_f64(header(headers, name)?.parse::<f64>().ok()? * unit).ok();
    let date =
        || httpdate::parse_http_date(header(headers, "retry-after")?).ok()?.duration_since(SystemTime::now()).ok();
    number("retry-after-ms", 0.001).or_else(|| number("retry-after", 1.0)).or_else(date)
}
