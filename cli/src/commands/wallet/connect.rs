//! `wallet connect`.

use std::{path::PathBuf, time::Duration};

use serde_json::json;
use tamandua_client::Multiaddr;
use tamandua_client::light::Trust;
use tamandua_client::{Connection, Wallet};
use tamandua_node::{Pin, read_genesis};

use crate::context::Context;
use crate::failure::Result;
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
}

impl Connect {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (dir, genesis) = (Wallet::dir(&context.home), read_genesis(&self.genesis)?);
        let chain = genesis.chain();
        let kept = Connection::load(&dir).ok().filter(|(old, _)| old.chain == *chain).map(|(_, trust)| trust);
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
