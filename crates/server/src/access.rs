//! Who may ask. A model holds its users' histories.

use std::net::{IpAddr, SocketAddr};

use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use prefrank::{Error, Result, message};
use subtle::ConstantTimeEq;

use crate::refusal::{Answer, Refusal};

pub enum Access {
    /// Programs on this machine.
    Local,
    Bearer(String),
}

impl Access {
    pub fn new(addresses: &[SocketAddr], token: Option<String>) -> Result<Self> {
        let outside = addresses.iter().find(|address| !address.ip().is_loopback());
        match (token.as_deref().map(str::trim), outside) {
            (None, None) => Ok(Self::Local),
            (None, Some(address)) => Err(Error::Usage(message!(
                (address.ip().to_string()),
                " is open to other machines, so it needs a token: give ",
                [token_file],
                " or set PREFRANK_TOKEN"
            ))),
            (Some(token), _)
                if !token.is_empty() && token.bytes().all(|it| it.is_ascii_graphic()) =>
            {
                Ok(Self::Bearer(token.into()))
            }
            _ => Err(Error::usage("a token is one word of ASCII characters")),
        }
    }

    pub fn check(&self, headers: &HeaderMap) -> Answer<()> {
        let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        match self {
            // A web page can point its own name at 127.0.0.1, but it still sends that name.
            Self::Local if text(header::HOST).is_none_or(is_local) => Ok(()),
            Self::Local => Err(Refusal(
                StatusCode::FORBIDDEN,
                "without a token, the Host header must be localhost or an IP address".into(),
            )),
            Self::Bearer(token) => {
                match text(header::AUTHORIZATION).and_then(|it| it.split_once(' ')) {
                    Some((scheme, given))
                        if scheme.eq_ignore_ascii_case("bearer")
                            && given.trim().as_bytes().ct_eq(token.as_bytes()).into() =>
                    {
                        Ok(())
                    }
                    _ => Err(Refusal(
                        StatusCode::UNAUTHORIZED,
                        "send the server's token as `Authorization: Bearer TOKEN`".into(),
                    )),
                }
            }
        }
    }
}

fn is_local(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok()
    })
}
