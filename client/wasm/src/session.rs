//! A client, and the folder in which it saves its trust.

use std::cell::Cell;
use std::{path::PathBuf, time::Duration};

use futures_util::lock::Mutex;
use tamandua_client_core::wallet::{Folder, Wallet, WalletError, settings};
use tamandua_client_core::{ClientError, Head};
use tamandua_ledger::{Chain, Genesis, Height};
use tamandua_protocol::light::{LightClient, Options, Trust};

use crate::host::Archive;
use crate::{Args, Failure, Platform, Result};

pub(crate) type Client = tamandua_client_core::Client<Platform>;

pub(crate) struct Session {
    /// Calls take turns. One that waits for blocks gives it back between its rounds.
    pub(crate) client: Mutex<Client>,
    pub(crate) dir: PathBuf,
    newest: Cell<Option<Head>>,
}

/// What the saved trust followed from.
#[derive(serde::Serialize, serde::Deserialize)]
struct Start {
    chain: Chain,
    given: Trust,
}

/// The chain and the trust that the caller gave.
fn anchor(args: &Args) -> Result<(Chain, Trust)> {
    let (chain, trust): (Chain, _) = match args.text("genesis")? {
        Some(text) => {
            let genesis = Genesis::from_json(text).map_err(Failure::input)?;
            (genesis.chain().clone(), Some(Trust::of_genesis(&genesis)))
        }
        None => (args.typed("chain")?, None),
    };
    let trust = match args.number("height")? {
        Some(height) => Some(Trust::pinned(&chain.id, height, args.required("hash")?)),
        None => args.typed::<Option<Trust>>("trust")?.or(trust),
    };
    Ok((
        chain,
        trust.ok_or_else(|| Failure::input("give a `genesis`, or a `chain` with a header to `trust`"))?,
    ))
}

impl Session {
    pub(crate) async fn open(platform: Platform, args: &Args) -> Result<Self> {
        let ((chain, given), period_ms) = (anchor(args)?, args.number("trustingPeriodMs")?);
        let period = period_ms.map_or(Options::default().trusting_period, Duration::from_millis);
        let dir = PathBuf::from(chain.hash.to_string());
        let saved = match settings::load(&platform, &dir, |start: &Start| start.chain.hash).await {
            Ok(saved) => Some(saved),
            Err(WalletError::NotConnected(_)) => None,
            Err(error) => return Err(error.into()),
        };
        // Another header to trust may be meant to put a mistake right, so it comes before what followed from the last.
        let saved = saved.filter(|(start, trust)| {
            trust.block().is_some() && (given.height() == 0 || given == start.given)
        });
        if saved.is_none() {
            settings::save(
                &platform,
                &dir,
                &Start { chain: chain.clone(), given: given.clone() },
                chain.hash,
                &given,
            )
            .await?;
        }
        let trust = saved.map_or(given, |(_, trust)| trust);
        let light = LightClient::new(trust, Options::for_chain(chain.params.block_time(), period));
        let archives =
            args.list("archives")?.into_iter().map(|url| Archive { platform: platform.clone(), url });
        let client = Client::new(platform.clone(), chain, light, archives.collect());
        let mut client = client.with_private_reads(args.is("privateReads"));
        Folder::of(&client, &dir).check_not_stopped().await?;
        client.keep_trust_in(&dir);
        Ok(Self { client: Mutex::new(client), dir, newest: Cell::new(None) })
    }

    pub(crate) fn wallet<'a>(&'a self, client: &'a mut Client) -> Wallet<'a, Platform> {
        Wallet::new(client, &self.dir, None)
    }

    pub(crate) async fn head(&self, client: &mut Client) -> Result<Head> {
        let head = self.wallet(client).head().await;
        self.newest.set(head.as_ref().ok().copied());
        Ok(head?)
    }

    /// The `height` to read at, with a head that vouches for it. Without one, it is the newest.
    pub(crate) async fn at(&self, client: &mut Client, args: &Args) -> Result<(Head, Height)> {
        let wanted = args.number("height")?.map(Height);
        let known = self.newest.get().filter(|head| wanted.is_some_and(|height| height <= head.height()));
        let head = match known {
            Some(head) => head,
            None => self.head(client).await?,
        };
        match wanted.unwrap_or(head.height()) {
            height if height > head.height() => {
                Err(ClientError::FutureHeight { height, head: head.height() }.into())
            }
            height => Ok((head, height)),
        }
    }
}
