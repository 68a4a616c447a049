//! Where a secret may be sent.

/// Whether the host of `url` is this computer.
pub fn is_local_url(url: &str) -> bool {
    let is_web =
        |(scheme, _): &(&str, &str)| ["http", "https"].iter().any(|web| scheme.eq_ignore_ascii_case(web));
    let rest = url.split_once("://").filter(is_web).map_or("", |(_, rest)| rest);
    let authority = rest.split('/').next().unwrap_or_default();
    let with_port = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let host = with_port.map_or(authority, |(host, _)| host).trim_matches(['[', ']']);
    let is_ipv4 = |rest: &str| rest.split('.').map(|part| part.parse::<u8>().is_ok()).eq([true; 3]);
    host.eq_ignore_ascii_case("localhost") || host == "::1" || host.strip_prefix("127.").is_some_and(is_ipv4)
}

/// Whether what is sent to `url` crosses no network in the clear.
pub fn is_private_url(url: &str) -> bool {
    url.get(..8).is_some_and(|scheme| scheme.eq_ignore_ascii_case("https://")) || is_local_url(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_https_and_loopback_are_private() {
        for url in [
            "https://a.example",
            "http://localhost",
            "http://127.0.0.2:80/x",
            "http://[::1]",
            "http://[::1]:1",
        ] {
            assert!(is_private_url(url), "{url}");
        }
        assert!(!is_private_url("http:a.example/://localhost"));
        let hosts = [
            "a.example",
            "localhost.example",
            "127.0.0.1.example",
            "localhost:1@a.example",
            "10.0.0.1",
            "a.example/localhost",
        ];
        assert_eq!(hosts.into_iter().find(|host| is_private_url(&format!("http://{host}"))), None);
    }
}
