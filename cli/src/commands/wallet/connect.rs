//! `wallet connect`.

use std::{path::PathBuf, time::Duration};

use serde_json::json;
use tamandua_client::Multiaddr;
use tamandua_client::light::Trust;
use tamandua_client::{Connection, Wallet};
use tamandua_ledger::Genesis;
use tamandua_node::{Pin, read_genesis};
use tamandua_primitives::Hash;

use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::flags::rpc_url;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Connect {
    /// The chain's genesis.json, from someone you trust
    #[arg(long, value_name = "FILE")]
    genesis: PathBuf,

    /// Archives, such as /ip4/127.0.0.1/tcp/26670. They need not be trusted
    #[arg(long = "archive", value_name = "MULTIADDR", required = true, num_args = 1..)]
    archives: Vec<Multiaddr>,

    /// Validators' RPC addresses. They need not be trusted
    #[arg(long, value_name = "URL", num_args = 1.., value_parser = rpc_url)]
    rpc: Vec<String>,

    /// A recent header from someone you trust, for a chain that is older than the trusting period
    #[arg(long, value_name = "HEIGHT:HASH")]
    trust: Option<Pin>,

    /// How long after a verified header its validators are still believed
    #[arg(long, value_name = "TIME", default_value = "14days", value_parser = humantime::parse_duration)]
    trusting_period: Duration,
    /// Use only the given archives, not those that they name
    #[arg(long)]
    no_discover: bool,

    /// Never share a proof with other readers, who would learn which slot was read. It is slower on a busy archive
    #[arg(long)]
    private_reads: bool,

    /// Agree to move to a successor chain, whose state is the one with this app hash on the old
    #[arg(long, value_name = "APP_HASH")]
    successor_of: Option<Hash>,
}

impl Connect {
    /// Whoever makes a successor chooses its height and its validators, so a wallet never drifts onto one.
    fn check_consent(&self, genesis: &Genesis, before: Option<&(Connection, Trust)>) -> Result<()> {
        let old = genesis.predecessor();
        if self.successor_of.is_some_and(|agreed| old.is_none_or(|old| old.app_hash != agreed)) {
            return Err(Failure::new(
                Exit::Refused,
                "wrong_predecessor",
                "this genesis does not go on from that app hash",
            ));
        }
        let moving = old.zip(before).filter(|(_, (connection, _))| connection.chain != *genesis.chain());
        let Some((old, (connection, trust))) = moving else { return Ok(()) };
        let (height, app_hash, name) = (old.height, old.app_hash, &connection.chain.id);
        let is_own = old.verify().is_ok_and(|(summary, _)| summary.chain == connection.chain.hash);
        if !is_own {
            output::note(&format!("warning: this genesis succeeds another chain than {name}"));
        } else if trust.height() > height.next().0 {
            let seen = trust.height() - 1;
            output::note(&format!(
                "warning: this wallet has seen {name} at height {seen}, and all after {height} is dropped"
            ));
        }
        if is_own && connection.chain.params != genesis.chain().params {
            output::note(&format!("warning: its parameters are not those of {name}"));
        }
        if self.successor_of.is_none() {
            let message = format!(
                "this genesis goes on from height {height} of an earlier chain, with validators of its own. Ask people \
                 you trust for that height's app hash. If it is {app_hash}, agree with --successor-of APP_HASH"
            );
            return Err(Failure::new(Exit::Refused, "consent_needed", message));
        }
        output::note(
            "note: batches, history and feed cursors stay with the old chain. A batch that is run again pays again",
        );
        Ok(())
    }

    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (dir, genesis) = (Wallet::dir(&context.home), read_genesis(&self.genesis)?);
        let chain = genesis.chain();
        let before = Connection::load(&dir).ok();
        self.check_consent(&genesis, before.as_ref())?;
        let kept = before.filter(|(old, _)| old.chain == *chain).map(|(_, trust)| trust);
        let pinned = self.trust.map(|pin| Trust::pinned(&chain.id, pin.height, pin.hash));
        let mut connection = Connection::new(chain.clone(), self.archives);
        (connection.rpc, connection.trusting_period) = (self.rpc, self.trusting_period);
        connection.private_reads = self.private_reads;

        // Nothing is saved until it works, so a typo cannot cost a wallet its old connection.
        let client = connection.client(pinned.or(kept).unwrap_or_else(|| Trust::of_genesis(&genesis)));
        let (head, trust) = Wallet::probe(&dir, client)?;
        let discovered = if self.no_discover { Vec::new() } else { connection.discover(&trust) };
        connection.save(&dir, &trust)?;
        for archive in &discovered {
            output::note(&format!("Discovered the archive {archive}."));
        }
        let trust = format!("{}:{}", head.header().height(), head.header().hash());
        context.print(
            &json!({ "chain_id": chain.id, "hash": chain.hash, "height": head.height().0, "trust": trust, "archives": connection.archives }),
            || format!("Connected to {} (genesis {}).\nVerified header: {trust}", chain.id, chain.hash),
        )
    }
}
