//! Time and identifiers, from WASI.

use std::fmt;

use chrono::{DateTime, SecondsFormat, SubsecRound, TimeDelta, Utc};
use wasip2::{clocks::wall_clock, random::random};

const ULID_DIGITS: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/// A moment, to the microsecond. It displays as `2027-01-02T16:35:35.605484+00:00`.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Time(DateTime<Utc>);

impl Time {
    pub fn now() -> Self {
        let now = wall_clock::now();
        Self(DateTime::from_timestamp(now.seconds.cast_signed(), now.nanoseconds).unwrap_or_default().trunc_subsecs(6))
    }

    /// The earliest time from this one on whose text sorts after `other`. Logs are ordered as text.
    pub fn sorting_after(self, other: &str) -> Option<Self> {
        if self.to_string().as_str() > other {
            return Some(self);
        }
        // An offset makes no difference to the order of the text, so it is left out here.
        let wall = DateTime::parse_from_rfc3339(other).ok()?.naive_local().and_utc().trunc_subsecs(6);
        let candidates = [wall + TimeDelta::microseconds(1), wall.trunc_subsecs(0) + TimeDelta::seconds(1)];
        candidates.map(Self).into_iter().find(|time| time.to_string().as_str() > other)
    }

    pub fn milliseconds_since(self, earlier: Self) -> f64 {
        (self.0 - earlier.0).num_microseconds().unwrap_or_default().max(0) as f64 / 1000.0
    }

    /// With `Z` for the offset.
    pub fn zulu(self) -> String {
        self.0.to_rfc3339_opts(SecondsFormat::Micros, true)
    }

    pub fn whole_seconds(self) -> String {
        self.0.to_rfc3339_opts(SecondsFormat::Secs, true)
    }

    pub fn ulid(self) -> String {
        let value = (u128::from(self.0.timestamp_millis().cast_unsigned()) << 80) | (random_number() >> 48);
        (0..26).rev().map(|place| char::from(ULID_DIGITS[(value >> (5 * place)) as usize & 31])).collect()
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_rfc3339_opts(SecondsFormat::Micros, false))
    }
}

/// Whether the text has only the digits of an upper-case ULID.
pub fn is_ulid_text(text: &str) -> bool {
    text.bytes().all(|byte| ULID_DIGITS.contains(&byte))
}

/// 32 hexadecimal digits.
pub fn random_hex() -> String {
    format!("{:032x}", random_number())
}

fn random_number() -> u128 {
    random::get_random_bytes(16).into_iter().fold(0, |number, byte| (number << 8) | u128::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_event_sorts_after_any_earlier_spelling_of_time() {
        let now = Time("2027-01-02T10:00:00.5Z".parse().unwrap());
        for (other, expected) in [
            ("2027-01-02T09:00:00+00:00", "2027-01-02T10:00:00.500000+00:00"),
            ("2027-01-02T10:00:00.500000+00:00", "2027-01-02T10:00:00.500001+00:00"),
            ("2027-01-02T10:00:00Z", "2027-01-02T10:00:01.000000+00:00"),
            ("2099-01-01T00:00:00.000001+02:00", "2099-01-01T00:00:00.000002+00:00"),
        ] {
            assert_eq!(now.sorting_after(other).unwrap().to_string(), expected);
        }
        assert!(now.sorting_after("tomorrow").is_none());
    }
}
