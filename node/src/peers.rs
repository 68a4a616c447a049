//! Whom a node stays connected to.

/// The `configured` peers, and those of the genesis that are neither among them nor the node itself. So
/// `node.toml` can give a founder's new address.
pub(crate) fn to_dial(configured: &[String], founders: &[String], own_id: &str) -> Vec<String> {
    let has_id =
        |peer: &str, id: &str| peer.split('@').next().is_some_and(|own| own.eq_ignore_ascii_case(id));
    let is_new = |founder: &&String| {
        let id = founder.split('@').next().unwrap_or_default();
        !has_id(founder, own_id) && !configured.iter().any(|peer| has_id(peer, id))
    };
    configured.iter().chain(founders.iter().filter(is_new)).cloned().collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn node_dials_neither_itself_nor_an_address_that_was_overridden() {
        let founders = ["aa@a:1", "bb@b:1", "cc@c:1"].map(String::from);
        assert_eq!(super::to_dial(&["BB@moved:2".into()], &founders, "aa"), ["BB@moved:2", "cc@c:1"]);
    }
}
