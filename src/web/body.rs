//! The bytes of a successful reply as one JSON value, whether they came whole or as a stream of Responses events.

use std::num::NonZeroUsize;

use serde_json::Value;
use sse_core::{SseDecoder, SseEvent};

use super::{
    Provider,
    failure::{Failure, page_text},
    json::Json,
};
use crate::error::{Code, Error, Result};

const MAX_MIB: usize = 8;
const MAX_BYTES: NonZeroUsize = NonZeroUsize::new(MAX_MIB << 20).unwrap();

/// The bytes decide between JSON and events, since gateways mislabel both.
pub struct Body {
    provider: Provider,
    bytes: Vec<u8>,
    events: SseDecoder,
    streamed: bool,
    /// The finished output items of a stream.
    items: Vec<Value>,
    /// What the last event of a stream said.
    end: Option<Value>,
}

impl Body {
    pub fn new(provider: Provider) -> Self {
        let events = SseDecoder::with_limit(MAX_BYTES);
        Self { provider, bytes: Vec::new(), events, streamed: false, items: Vec::new(), end: None }
    }

    pub fn push(&mut self, chunk: &[u8]) -> Result<()> {
        if self.bytes.len() + chunk.len() > MAX_BYTES.get() {
            let message = format!("The reply of {} is larger than {MAX_MIB} MiB. Narrow the query.", self.provider);
            return Err(Error::new(Code::TooLarge, message));
        }
        self.bytes.extend_from_slice(chunk);
        self.decode(chunk);
        Ok(())
    }

    /// True after a stream's last event, so that a server that then holds the connection costs no time.
    pub fn is_finished(&self) -> bool {
        self.end.is_some()
    }

    fn decode(&mut self, mut chunk: &[u8]) {
        while self.end.is_none()
            && let Some(event) = self.events.next(&mut chunk)
        {
            let Ok(SseEvent::Message(message)) = event else { continue };
            self.streamed = true;
            let Ok(Value::Object(mut event)) = serde_json::from_str(&message.data) else { continue };
            match event.get("type").and_then(Json::text).unwrap_or(&message.event) {
                "response.output_item.done" => self.items.extend(event.remove("item")),
                kind @ ("response.completed" | "response.incomplete" | "response.failed") => {
                    let status = kind.trim_start_matches("response.").to_owned();
                    let response = event.remove("response").filter(Value::is_object);
                    let mut response = response.unwrap_or_else(|| serde_json::json!({}));
                    if response["status"].is_null() {
                        response["status"] = status.into();
                    }
                    // The ChatGPT backend leaves the final `output` empty.
                    if response["output"].items().len() <= self.items.len() {
                        response["output"] = std::mem::take(&mut self.items).into();
                    }
                    self.end = Some(response);
                }
                kind if kind == "error" || event.get("error").is_some_and(Value::is_object) => {
                    event.insert("type".into(), "error".into());
                    self.end = Some(event.into());
                }
                _ => {}
            }
        }
    }

    /// The reply, unless it is an error in spite of its status.
    pub fn finish(mut self) -> Result<Value> {
        // Some servers leave out the blank line after the last event.
        self.decode(b"\n\n");
        let provider = self.provider;
        let fail = |what: String| Error::new(Code::Provider, format!("The reply of {provider} {what}"));
        let reply = match self.end {
            Some(reply) => reply,
            None if self.streamed => return Err(fail("was cut off before its last event. Try again.".into())),
            None => serde_json::from_slice(self.bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&self.bytes)).map_err(
                |cause| match cause.is_eof() {
                    true => fail("was empty or cut off. Try again.".into()),
                    false => fail(format!("is not JSON. Check the base URL. It said: {}", page_text(&self.bytes))),
                },
            )?,
        };
        let error = &reply["error"];
        let has_error = error.text().is_some() || error.as_object().is_some_and(|fields| !fields.is_empty());
        if has_error || reply["type"] == "error" || reply["status"] == "failed" {
            return Err(Failure::from_json(&reply).error(provider));
        }
        Ok(reply)
    }
}
