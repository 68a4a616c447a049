//! `validator rejoin`.

use serde_json::json;
use tamandua_node::{Join, Pin, read_genesis};

use crate::commands::node;
use crate::context::Context;
use crate::failure::{Failure, Result};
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
        join.check(read_genesis(&home.path().join(&file.node.genesis))?.chain())?;
        file.write_join(&home, join)?;
        home.forget_blocks(&lock)?;
        context.print(&json!({ "trust": self.trust }), || {
            "The blocks are gone; the keys and the signing state are kept. `tamandua validator run` now joins from a snapshot.".into()
        })
    }
}
