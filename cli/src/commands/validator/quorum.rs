//! Whether the chain would go on under a new set. Once it has halted, no vote can undo the change.

use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use tamandua_client::{Client, Head};
use tamandua_ledger::Rules;

use crate::failure::{Exit, Failure, Result};
use crate::input::card::Card;

const DIAL_TIMEOUT: Duration = Duration::from_secs(3);

/// A member answers if it has signed lately, and a `newcomer` if the address on its card takes a connection.
pub(super) fn check(client: &mut Client, head: &Head, next: &Rules, newcomer: Option<&Card>) -> Result<()> {
    let mut answering = client.recent_signers(head)?;
    answering.extend(newcomer.filter(|card| is_up(card)).map(|card| card.consensus_key));
    let (up, down): (Vec<_>, Vec<_>) =
        next.powers().into_iter().partition(|(key, _)| answering.contains(key));
    let [up_power, down_power] =
        [&up, &down].map(|members| members.iter().map(|(_, power)| power).sum::<u64>());
    if up_power > 2 * down_power {
        return Ok(());
    }
    let message = format!(
        "the chain would halt: the validators that answer would hold {up_power} of {}, and blocks need over two \
         thirds. No answer came from {}. Start them, or give --force; nothing was sent",
        up_power + down_power,
        Vec::from_iter(down.iter().map(|(key, _)| key.to_string())).join(", ")
    );
    Err(Failure::new(Exit::Refused, "no_quorum", message))
}

fn is_up(card: &Card) -> bool {
    let addresses = card.peer.rsplit('@').next().and_then(|address| address.to_socket_addrs().ok());
    addresses
        .into_iter()
        .flatten()
        .take(4)
        .any(|address| TcpStream::connect_timeout(&address, DIAL_TIMEOUT).is_ok())
}
