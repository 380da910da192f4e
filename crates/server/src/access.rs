//! Who may ask, and who may write. A model holds its users' histories.

use std::net::{IpAddr, SocketAddr};

use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use prefrank::{Error, Result, message};
use subtle::ConstantTimeEq;

use crate::refusal::{Answer, Refusal};

/// Without a token, programs on this machine may ask.
pub struct Access {
    token: Option<String>,
    /// Where there is either token, only this one may store events and items, and erase.
    write_token: Option<String>,
}

impl Access {
    pub fn new(
        addresses: &[SocketAddr],
        token: Option<String>,
        write_token: Option<String>,
    ) -> Result<Self> {
        let (token, write_token) =
            (token.map(word).transpose()?, write_token.map(word).transpose()?);
        let outside = addresses.iter().find(|address| !address.ip().is_loopback());
        match (&token, outside) {
            (None, Some(address)) => Err(Error::Usage(message!(
                (address.ip().to_string()),
                " is open to other machines, so it needs a token: give ",
                [token_file],
                " or set PREFRANK_TOKEN"
            ))),
            (Some(_), _) if token == write_token => Err(Error::usage("the two tokens must differ")),
            _ => Ok(Self { token, write_token }),
        }
    }

    /// Refuses a request that may not read.
    pub fn check(&self, headers: &HeaderMap) -> Answer<()> {
        match self.token {
            _ if carries(headers, &self.token) || carries(headers, &self.write_token) => Ok(()),
            Some(_) => Err(Refusal(
                StatusCode::UNAUTHORIZED,
                "send the server's token as `Authorization: Bearer TOKEN`".into(),
            )),
            // A web page can point its own name at 127.0.0.1, but it still sends that name.
            None if text(headers, header::HOST).is_none_or(is_local) => Ok(()),
            None => Err(forbidden(
                "without a token, the Host header must be localhost or an IP address",
            )),
        }
    }

    /// Refuses one that may read, but not write.
    pub fn check_writing(&self, headers: &HeaderMap) -> Answer<()> {
        check_origin(headers)?;
        match (&self.token, &self.write_token) {
            (None, None) => Ok(()),
            (Some(_), None) => Err(forbidden(
                "the server's token only reads and records; give it a second one with \
                 --write-token-file or PREFRANK_WRITE_TOKEN",
            )),
            _ if carries(headers, &self.write_token) => Ok(()),
            _ => Err(Refusal(
                if carries(headers, &self.token) {
                    StatusCode::FORBIDDEN
                } else {
                    StatusCode::UNAUTHORIZED
                },
                "send the server's write token as `Authorization: Bearer TOKEN`".into(),
            )),
        }
    }
}

/// Refuses what a page of another origin has a browser send. Such a page cannot read an answer, but
/// needs none to write.
pub fn check_origin(headers: &HeaderMap) -> Answer<()> {
    let is_own = |origin: &str| {
        let hosts = origin.split_once("://").zip(text(headers, header::HOST));
        hosts.is_some_and(|((_, page), host)| page.eq_ignore_ascii_case(host))
    };
    let site = text(headers, HeaderName::from_static("sec-fetch-site"));
    if text(headers, header::ORIGIN).is_none_or(is_own)
        && matches!(site, None | Some("same-origin" | "none"))
    {
        return Ok(());
    }
    Err(forbidden("a page of another origin cannot write; send this from your own back end"))
}

fn word(token: String) -> Result<String> {
    let token = token.trim();
    if token.is_empty() || !token.bytes().all(|it| it.is_ascii_graphic()) {
        return Err(Error::usage("a token is one word of ASCII characters"));
    }
    Ok(token.into())
}

fn carries(headers: &HeaderMap, token: &Option<String>) -> bool {
    let given = text(headers, header::AUTHORIZATION).and_then(|it| it.split_once(' '));
    given.zip(token.as_ref()).is_some_and(|((scheme, given), token)| {
        scheme.eq_ignore_ascii_case("bearer")
            && given.trim().as_bytes().ct_eq(token.as_bytes()).into()
    })
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

fn forbidden(cause: &str) -> Refusal {
    Refusal(StatusCode::FORBIDDEN, cause.into())
}

fn is_local(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok()
    })
}
