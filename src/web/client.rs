//! The HTTP client of one call: its proxy and the certificates it trusts.
//!
//! Nothing is kept between calls, so a changed environment takes effect at once, no connection idles, and dropping
//! the call closes its connection under HTTP/2 as well.

use std::{error::Error as _, fs, sync::Once};

use reqwest::{Certificate, Client, NoProxy, Proxy, redirect::Policy};
use url::{Position, Url};

use super::Env;
use crate::{
    error::{Code, Error, Result},
    page::Note,
};

const EXTRA_CERTS: &str = "NODE_EXTRA_CA_CERTS";

pub struct Connection {
    pub client: Client,
    /// The variable that named the proxy in use.
    pub proxy: Option<&'static str>,
    /// Why the extra certificates were left out. Node, too, warns and goes on without them.
    pub warning: Option<Note>,
}

/// Reads certificate files, so it blocks.
pub fn connect(url: &Url, env: &Env) -> Result<Connection> {
    static CRYPTO: Once = Once::new();
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but cross-compiles where aws-lc does not")]
    CRYPTO.call_once(|| drop(rustls::crypto::ring::default_provider().install_default()));

    let secure = url.scheme() == "https";
    let variables = match secure {
        true => ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
        false => ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"],
    };
    let proxy = variables.into_iter().find_map(|name| Some((name, env.get(name)?)));
    let exempt = env.first(&["no_proxy", "NO_PROXY"]).unwrap_or_default();
    let exempt_here = |entry: &str| entry == "*" || entry == &url[Position::BeforeHost..Position::AfterPort];

    // Following a redirect would carry key headers to another host.
    let mut builder = Client::builder().redirect(Policy::none());
    if exempt.split(',').map(str::trim).any(exempt_here) {
        builder = builder.no_proxy();
    } else if let Some((name, address)) = proxy {
        let proxy =
            Proxy::all(address).map_err(|_| Error::invalid_arg(format!("{name} is not the URL of a proxy.")))?;
        builder = builder.proxy(proxy.no_proxy(NoProxy::from_string(exempt)));
    } else if variables.iter().any(|name| std::env::var_os(name).is_some()) {
        // Left alone, reqwest would use a variable that the caller has since removed.
        builder = builder.no_proxy();
    }

    let mut warning = None;
    if secure || proxy.is_some_and(|(_, address)| address.starts_with("https:")) {
        match env.get(EXTRA_CERTS).map(certificates) {
            Some(Ok(extra)) => builder = builder.tls_certs_merge(extra),
            Some(Err(why)) => warning = Some(Note::new("extra-certs", format!("{EXTRA_CERTS} was ignored: {why}."))),
            None => {}
        }
    } else {
        builder = builder.tls_certs_only([]);
    }
    let client = builder.build().map_err(|cause| {
        let cause = causes(cause);
        Error::new(Code::Io, format!("Cannot set up TLS: {cause}. Check the system's certificates and {EXTRA_CERTS}."))
    })?;
    Ok(Connection { client, proxy: proxy.map(|(name, _)| name), warning })
}

fn certificates(path: &str) -> Result<Vec<Certificate>, String> {
    let pem = fs::read(path).map_err(|cause| format!("cannot read {path}: {cause}"))?;
    let found = Certificate::from_pem_bundle(&pem).ok().filter(|found| !found.is_empty());
    found.ok_or_else(|| format!("{path} is not a file of PEM certificates"))
}

/// reqwest's own message holds the URL and leaves out the reason.
pub fn causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain: Vec<_> =
        std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string).collect();
    if chain.is_empty() { error.to_string() } else { chain.join(": ") }
}
