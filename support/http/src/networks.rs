//! Addresses and networks, as operators and proxies write them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use ipnet::IpNet;
use serde::{Deserialize, Deserializer, de::Error};

/// This computer's own addresses.
pub fn loopback() -> Vec<IpNet> {
    [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()].map(IpNet::from).into()
}

/// Reads a setting that lists networks. Each may also be one address, or `localhost`.
pub fn networks<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<IpNet>, D::Error> {
    let parse = |text: &String| match text.trim() {
        "localhost" => Ok(loopback()),
        text => network(text).map(|network| vec![network]).ok_or_else(|| {
            D::Error::custom(format!(
                "`{text:.80}` is no IP address or network, such as 10.0.0.7 or 10.0.0.0/24"
            ))
        }),
    };
    Ok(Vec::<String>::deserialize(deserializer)?.iter().map(parse).collect::<Result<Vec<_>, _>>()?.concat())
}

/// [`networks`] for a setting that may be absent.
pub fn some_networks<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<IpNet>>, D::Error> {
    networks(deserializer).map(Some)
}

/// An address, with or without brackets and a port. One of IPv4 in IPv6's form is the former.
pub(crate) fn address(text: &str) -> Option<IpAddr> {
    written(text).map(|address| address.to_canonical())
}

fn written(text: &str) -> Option<IpAddr> {
    let bare = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or(text);
    bare.parse().or_else(|_| text.parse::<SocketAddr>().map(|socket| socket.ip())).ok()
}

fn network(text: &str) -> Option<IpNet> {
    let Some((base, bits)) = text.split_once('/') else { return address(text).map(IpNet::from) };
    let (base, bits) = (written(base)?, bits.parse::<u8>().ok()?);
    match (base, base.to_canonical()) {
        (IpAddr::V6(_), mapped @ IpAddr::V4(_)) if bits >= 96 => IpNet::new(mapped, bits - 96).ok(),
        _ => IpNet::new(base, bits).ok(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_spelling_of_a_network_means_the_same() {
        for (meant, spellings) in [
            (
                "10.0.0.7/32",
                &["10.0.0.7", " 10.0.0.7 ", "10.0.0.7:443", "::ffff:10.0.0.7", "[::ffff:a00:7]"][..],
            ),
            ("10.0.0.0/24", &["10.0.0.0/24", "::ffff:10.0.0.0/120"]),
            ("fd00::7/128", &["FD00:0::7", "[fd00::7]", "[fd00::7]:443", "[fd00::7]/128"]),
        ] {
            for spelling in spellings {
                assert_eq!(networks(json!([spelling])).unwrap(), [meant.parse().unwrap()], "{spelling}");
            }
        }
        assert_eq!(networks(json!(["localhost"])).unwrap(), loopback());
        for wrong in ["proxy.example.org", "10.0.0.0/33", "10.0.0.*", ""] {
            assert!(
                networks(json!([wrong])).unwrap_err().to_string().contains(&format!("`{wrong}` is no IP"))
            );
        }
    }
}
