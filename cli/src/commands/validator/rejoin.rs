//! `validator rejoin`.

use serde_json::json;
use tamandua_node::{Join, Pin, read_genesis};

use crate::commands::node;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::flags::rpc_url;

#[derive(clap::Args)]
pub(crate) struct Rejoin {
    /// Nodes' RPC addresses, to fetch headers from
    #[arg(long = "join-rpc", value_name = "URL", num_args = 1.., required = true, value_parser = rpc_url)]
    rpc: Vec<String>,

    /// A recent header from someone you trust
    #[arg(long, value_name = "HEIGHT:HASH")]
    trust: Pin,
}

impl Rejoin {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (home, file) = node::open(context)?;
        if file.archive.is_some() {
            return Err(Failure::usage(
                "this is an archive, which must keep its blocks: restore a backup, or make a new one",
            ));
        }
        let (lock, join) = (home.lock()?, Join { rpc: self.rpc, trust: self.trust });
        // Before anything is deleted: with a mistyped header it could never come back.
        let rpc = join.check(read_genesis(&home.path().join(&file.node.genesis))?.chain())?;
        let key = file.node.validator_keys(&home)?.consensus_key;
        let members = rpc.light_block(None).map_err(Failure::failed)?.next_validators().members();
        let own: u64 = members.iter().filter(|member| member.0 == key).map(|member| member.1).sum();
        if 3 * own >= members.iter().map(|member| member.1).sum() {
            let message = "this validator has a third of the power or more, so no block comes without it, and a \
                           snapshot needs two more. Start it as it is, with an archive among its `peers`";
            return Err(Failure::new(Exit::Refused, "needed_for_quorum", message));
        }
        file.write_join(&home, join)?;
        home.forget_blocks(&lock)?;
        context.print(&json!({ "trust": self.trust }), || {
            "The blocks are gone; the keys and the signing state are kept. `tamandua validator run` now joins from a snapshot.".into()
        })
    }
}
