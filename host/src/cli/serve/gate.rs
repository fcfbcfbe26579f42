//! Who may speak to the server.

use std::net::IpAddr;

use axum::http::{
    HeaderMap,
    header::{AUTHORIZATION, HOST, ORIGIN},
    uri::Authority,
};

use super::{rejection::Rejection, token::Token};

pub struct Gate {
    pub token: Token,
    /// The host names that the server answers to, besides `localhost`.
    pub names: Vec<String>,
}

impl Gate {
    /// Keeps out other sites' pages, whether they call across origins or point their own name at this machine.
    pub fn check_site(&self, headers: &HeaderMap) -> Result<(), Rejection> {
        let host = headers.get(HOST).and_then(|host| host.to_str().ok());
        let host = host.filter(|host| self.answers_to(host)).ok_or(Rejection::ForeignHost)?;
        let is_ours = |origin: &str| matches!(origin.split_once("://"), Some(("http" | "https", site)) if site.eq_ignore_ascii_case(host));
        let all_ours = headers.get_all(ORIGIN).iter().all(|origin| origin.to_str().is_ok_and(is_ours));
        all_ours.then_some(()).ok_or(Rejection::ForeignOrigin)
    }

    pub fn check_token(&self, headers: &HeaderMap) -> Result<(), Rejection> {
        match headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' ')) {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("Bearer") && self.token.is(token.trim()) => Ok(()),
            _ => Err(Rejection::WrongToken),
        }
    }

    /// Only a name can be rebound, so any address will do. So will any port, which a tunnel may change.
    fn answers_to(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        let mut known = self.names.iter().map(String::as_str).chain(["localhost"]);
        name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok() || known.any(|known| known.eq_ignore_ascii_case(name))
    }
}
