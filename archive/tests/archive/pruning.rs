//! An archive that keeps only its last blocks.

use std::{ops::Bound, sync::Arc};

use tamandua_archive::backup::verify_store;
use tamandua_archive::{Archive, ArchiveError, Options, Retention};
use tamandua_client::TxStatus;
use tamandua_ledger::{Amount, Height};
use tamandua_primitives::codec;
use tamandua_protocol::{Refusal, Request};
use tamandua_store::{Batch, Direction, MemoryStore, Step, Store};
use tendermint_abci::Application;
use tendermint_proto::v0_38::abci::RequestFinalizeBlock;

use crate::history::questions;
use crate::joining::{follow, sync};
use crate::network::*;

const KEPT: u64 = 2 * TAU;

fn keeping(blocks: u64) -> Options {
    Options { retention: Retention::Blocks(blocks), ..Options::in_memory(0) }
}

fn pruning_network() -> Arc<Network> {
    Network::with(genesis("test"), Default::default(), keeping(KEPT))
}

fn copy(store: &MemoryStore) -> MemoryStore {
    let (copy, mut batch) = (MemoryStore::new(), Batch::default());
    let all = (Bound::Unbounded, Bound::Unbounded);
    let mut visit = |key: &[u8], value: &[u8]| {
        batch.put(key, value);
        Step::Next
    };
    store.scan(all, Direction::Forward, &mut visit).unwrap();
    copy.write(batch).map(|()| copy).unwrap()
}

#[test]
fn kept_heights_answer_as_they_did_and_the_others_say_which_are_held() {
    let (network, mut past) = (pruning_network(), Vec::new());
    for round in 0..20 {
        network.churn(round);
        let (height, asked) = (network.height(), questions(network.height()));
        past.extend(asked.into_iter().map(|asked| (height, network.ask(asked.clone()).unwrap(), asked)));
    }
    let (earliest, latest) = (network.height().minus(KEPT - 1), network.height());
    assert!(past[0].0 < earliest);
    for (height, reply, asked) in past {
        let expected =
            if height < earliest { Err(Refusal::NoSuchHeight { earliest, latest }) } else { Ok(reply) };
        assert_eq!(network.ask(asked), expected);
    }
    assert_eq!(
        verify_store(Arc::new(network.stores[1].clone()), &network.genesis).unwrap().earliest,
        earliest.0
    );
}

#[test]
fn nothing_is_left_of_the_blocks_that_went() {
    let network = pruning_network();
    (0..10).for_each(|round| network.churn(round));
    network.pass_blocks(300);
    let (rows, size) = (rows(&network.stores[1]), network.validator.tip().summary.dictionary.size as usize);
    let tables =
        Vec::from_iter(rows.chunk_by(|a, b| a.0[0] == b.0[0]).map(|table| (table[0].0[0], table.len())));
    let [summaries, (0x16, nodes), newest @ ..] = &tables[..] else { panic!("{tables:x?}") };
    assert_eq!(*summaries, (0x15, KEPT as usize));
    assert!(*nodes <= 2 * KEPT as usize + 16, "{nodes}");
    assert_eq!(newest, [(0x1b, size.div_ceil(4)), (0x30, size), (0x40, size)]);
}

#[test]
fn setting_can_be_given_to_an_old_archive_and_taken_away_again() {
    let network = Network::new();
    (0..20).for_each(|round| network.churn(round));
    let network = Network::with(network.genesis.clone(), network.stores.clone(), keeping(KEPT));
    let earliest = network.height().minus(KEPT - 1);
    let network = Network::on(network.genesis.clone(), network.stores.clone());
    network.churn(20);
    assert_eq!(
        verify_store(Arc::new(network.stores[1].clone()), &network.genesis).unwrap().earliest,
        earliest.0
    );

    let refused = open_archive_with(Arc::new(MemoryStore::new()), &network.genesis, keeping(KEPT - 1));
    assert!(matches!(refused.err(), Some(ArchiveError::ShortHistory { least: KEPT, .. })));
}

#[test]
fn archive_that_joined_prunes_too_and_lets_its_engine_do_so() {
    let (network, store) = (Network::new(), MemoryStore::new());
    (0..3).for_each(|round| network.churn(round));
    let sources = vec![network.honest()];
    let joiner = Archive::joining(Arc::new(store.clone()), &network.genesis, keeping(KEPT), sources).unwrap();
    sync(&network, joiner.replica());
    for _ in 0..2 * KEPT {
        assert_eq!(follow(&joiner, &network.block()), None);
    }
    assert!(rows(&store).iter().all(|(key, _)| key[0] < 0x50), "the snapshot's receipts are gone too");
    let height = network.block().height;
    joiner.replica().finalize_block(RequestFinalizeBlock { height: height as i64, ..Default::default() });
    assert_eq!(joiner.replica().commit().retain_height as u64, height + 1 - KEPT);
}

#[test]
fn wallet_turns_to_another_archive_for_what_one_has_dropped() {
    let network = Network::new();
    let (payment, unsent) = (network.sign(1, transfer(200, 5)), network.sign(1, transfer(200, 6)));
    let landed = deliver(&mut network.client(), std::slice::from_ref(&payment)).remove(0);
    network.pass_blocks(2 * KEPT);
    // A copy of the archive, which takes one block with the setting.
    let pruned =
        open_archive_with(Arc::new(copy(&network.stores[1])), &network.genesis, keeping(KEPT)).unwrap();
    assert_eq!(follow(&pruned, &network.block()), None);
    let short = network.archive_that("short", move |network, request: Request| {
        let reply = pruned.answer(&*network.engine, &codec::encode(&(network.genesis.chain().hash, request)));
        codec::decode(&reply, reply.len()).unwrap()
    });
    let both = || network.client_of(vec![short.clone(), network.honest()]);
    let head = both().head().unwrap();
    assert_eq!(both().get_balance(&head, Height(0), &address(1)).unwrap(), Some(START));
    assert_eq!(both().status(&head, &payment).unwrap(), landed);
    assert_eq!(both().status(&head, &unsent).unwrap(), TxStatus::Expired);
    assert!(both().receipt(&head, payment.id()).unwrap().is_some());
    let statement = both().statement(&head, &address(200), 0).unwrap();
    assert_eq!((statement.entries.len(), statement.is_cut_short), (1, false));

    // Alone, it never passes a payment off as expired, and a statement says where it starts.
    let mut alone = network.client_of(vec![short]);
    let statement = alone.statement(&head, &address(200), 0).unwrap();
    assert_eq!((statement.opening.1, statement.is_cut_short), (Amount(5), true));
    assert!(alone.status(&head, &payment).unwrap_err().to_string().contains("it holds heights"));
    assert!(alone.liars().is_empty());
}
