//! Wallets that keep their own proofs, and use no archive.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use tamandua_client::light::LightBlock;
use tamandua_client::protocol::ValidatorLink;
use tamandua_client::{PaymentRequest, Standing, Wallet, WalletError, WatchError};
use tamandua_cometbft::rpc::Broadcast;
use tamandua_dictionary::{Access, KeySet};
use tamandua_ledger::modules::bank;
use tamandua_ledger::*;
use tamandua_primitives::{Hash, codec};
use tamandua_protocol::{Query, Refusal};

use crate::network::*;
use crate::wallets::*;

fn watch_all(wallet: &mut Wallet, numbers: &[u8]) {
    numbers.iter().for_each(|&number| drop(wallet.watch(&address(number)).unwrap()));
}

fn held(wallet: &mut Wallet, number: u8) -> Option<u64> {
    wallet.sync().unwrap().watch.balance(&address(number)).unwrap().map(|amount| amount.0)
}

#[track_caller]
fn pay(wallet: &mut Wallet, from: u8, actions: Vec<Action>, payee: Option<&PaymentRequest>) -> u64 {
    let transaction = wallet.sign_watched(&key(from), actions, payee).unwrap();
    assert_eq!(wallet.relay(&transaction).unwrap().name(), "committed");
    transaction.body().fee.0
}

/// The funded keys in the order of their slots.
fn by_slot() -> Vec<u8> {
    let mut numbers: Vec<u8> = (0..FUNDED).collect();
    numbers.sort_by_key(|&number| address(number));
    numbers
}

/// Blocks in which every funded account but `spared` is written, while `wallets` follow.
fn busy_blocks(world: &World, blocks: u64, spared: &[u8], wallets: &mut [&mut Wallet]) {
    let others: Vec<u8> = (0..FUNDED).filter(|number| !spared.contains(number)).collect();
    for block in 0..blocks {
        let pairs = others.chunks_exact(2).skip(block as usize % 3).step_by(3);
        let sent: Vec<_> = pairs.map(|pair| world.network.sign(pair[0], transfer(pair[1], 1))).collect();
        world.others_send(&sent, false);
        world.block();
        wallets.iter_mut().for_each(|wallet| drop(wallet.sync().unwrap()));
    }
}

#[test]
fn two_watching_wallets_read_pay_create_and_empty_with_the_archives_down() {
    let (world, [ann, ben, new]) = (World::new(), [by_slot()[10], by_slot()[30], 200]);
    let ((mut anns, _a), (mut bens, dir)) = (world.wallet(), world.wallet());
    watch_all(&mut anns, &[ann, new]);
    watch_all(&mut bens, &[ben, ann, new]);
    world.is_archive_down.store(true, Ordering::Relaxed);
    busy_blocks(&world, 2 * TAU, &[ann, ben], &mut [&mut anns, &mut bens]);
    assert!(anns.head().is_err());
    assert_eq!([held(&mut anns, ann), held(&mut anns, new)], [Some(START.0), None]);

    // Ann does not watch Ben, so his proof travels in a file, which is some blocks old when it is used.
    let unwatched = anns.sign_watched(&key(ann), transfer(ben, 7), None).unwrap_err();
    assert!(matches!(unwatched, WalletError::Watch(WatchError::Unwatched(_))), "{unwatched}");
    let file = dir.path().join("request.json");
    bens.request(&address(ben)).unwrap().save(&file).unwrap();
    busy_blocks(&world, 3, &[ann, ben], &mut [&mut anns, &mut bens]);
    let mut anns_fees = pay(&mut anns, ann, transfer(ben, 7), Some(&PaymentRequest::load(&file).unwrap()));
    let bens_fee = pay(&mut bens, ben, transfer(ann, 3), None);
    anns_fees += pay(&mut anns, ann, transfer(new, 50_000), None);
    assert_eq!(held(&mut bens, ann), Some(START.0 - 7 + 3 - 50_000 - anns_fees));
    assert_eq!(held(&mut bens, ben), Some(START.0 + 7 - 3 - bens_fee));

    // The new slot is the last, so emptying Ann's moves it. Her witness published the proof of its new place.
    busy_blocks(&world, TAU + 1, &[ann, ben], &mut [&mut anns, &mut bens]);
    let before = held(&mut anns, ann).unwrap();
    let swept = before - pay(&mut anns, ann, transfer_all(new), None);
    busy_blocks(&world, TAU + 1, &[ann, ben], &mut [&mut anns, &mut bens]);
    assert_eq!([held(&mut bens, ann), held(&mut bens, new)], [None, Some(50_000 + swept)]);
    pay(&mut bens, new, transfer(ann, 9), None);

    for number in [ann, ben, new] {
        assert_eq!(held(&mut bens, number), world.network.balance(number));
    }
}

#[test]
fn updated_proofs_equal_fresh_ones_through_creations_deletions_and_moves() {
    let (mut compared, mut moves, mut created, mut deleted) = (0, 0, 0, 0);
    for seed in 0..4 {
        let (world, watched) = (World::new(), [1, 2, 3, by_slot()[59], by_slot()[58], 100, 101, 102]);
        let ((mut wallet, _dir), mut archive) = (world.wallet(), world.network.client());
        watch_all(&mut wallet, &watched);
        let (params, mut places) = (world.network.genesis.chain().params, [None; 8]);
        for round in 0..30 {
            let anyone = |salt| match pick((seed, round, salt), 24) {
                choice @ 0..8 => watched[choice as usize],
                8..14 => 103 + pick((seed, round, salt + 100), 12) as u8,
                _ => 1 + pick((seed, round, salt + 100), 59) as u8,
            };
            let act = |n| match pick((seed, round, n + 50), 2) {
                0 => world.network.sign(anyone(n), transfer_all(anyone(n + 10))),
                _ => world.network.sign(anyone(n), transfer(anyone(n + 10), 100_000)),
            };
            world.others_send(&(0..4).map(act).collect::<Vec<_>>(), true);
            (0..=pick((seed, round, 99), 3)).for_each(|_| world.block());

            let (synced, head) = (wallet.sync().unwrap(), archive.head().unwrap());
            for (number, place) in watched.iter().zip(&mut places) {
                let fresh = archive.balance(&head, head.height(), &address(*number)).unwrap();
                assert_eq!(synced.watch.balance(&address(*number)).unwrap(), fresh.value, "seed {seed}");
                let now = fresh.value.map(|_| fresh.proof.witness.slots()[0].index);
                let (before, kept) =
                    (std::mem::replace(place, now), wallet.watched_proof(&synced, &address(*number)));
                match kept.unwrap() {
                    Some(proof) => assert_eq!(proof, fresh.proof, "seed {seed}, round {round}"),
                    None => {
                        assert_ne!(synced.watch.standing(&params, &address(*number)), Standing::Proved);
                        continue;
                    }
                }
                compared += 1;
                moves += u32::from(before.is_some() && now.is_some() && before != now);
                created += u32::from(round > 0 && before.is_none() && now.is_some());
                deleted += u32::from(before.is_some() && now.is_none());
                // The predecessor's proof too, as a validator checks it.
                let keys = KeySet::from_iter([(bank::account_key(&address(*number)), Access::Delete)]);
                for placed in
                    synced.watch.witness(&params, &keys).iter().flat_map(|witness| witness.slots().to_vec())
                {
                    let keys = KeySet::from_iter([(placed.slot.key.clone(), Access::Read)]);
                    let fresh = archive.value(&head, head.height(), &placed.slot.key).unwrap().proof.witness;
                    assert_eq!(synced.watch.witness(&params, &keys).unwrap(), fresh, "seed {seed}");
                }
            }
            if round % 4 == 3 {
                wallet.mend().unwrap();
            }
        }
    }
    assert!(
        compared > 500 && moves > 2 && created > 5 && deleted > 5,
        "{compared} {moves} {created} {deleted}"
    );
}

/// A wallet whose slot another's deletion has moved out of the tail, with no single proof of its new place.
fn moved_without_proof() -> (Arc<World>, Wallet, tempfile::TempDir, u8) {
    let (world, last) = (World::new(), by_slot()[59]);
    let (mut wallet, dir) = world.wallet();
    watch_all(&mut wallet, &[last]);
    world.is_archive_down.store(true, Ordering::Relaxed);
    world.others_send(&[world.network.sign(by_slot()[5], transfer_all(by_slot()[20]))], false);
    (0..2).for_each(|_| world.block());
    let standing =
        wallet.sync().unwrap().watch.standing(&world.network.genesis.chain().params, &address(last));
    assert_eq!(standing, Standing::Until(world.network.height().plus(TAU - 2)));
    (world, wallet, dir, last)
}

#[test]
fn slot_with_no_proof_lives_on_in_the_window_while_writes_renew_it() {
    let (world, mut wallet, _dir, last) = moved_without_proof();
    let (params, mut renewals) = (world.network.genesis.chain().params, 0);
    for _ in 0..2 * TAU {
        world.block();
        if wallet.sync().unwrap().watch.due_for_renewal(&params) == [address(last)] {
            pay(&mut wallet, last, transfer(last, 1), None);
            renewals += 1;
        }
    }
    assert!(renewals >= 3, "{renewals}");
}

#[test]
fn slot_that_the_window_forgot_is_refused_until_an_archive_is_back() {
    let (world, mut wallet, _dir, last) = moved_without_proof();
    for _ in 0..TAU {
        world.block();
        assert!(!wallet.mend().unwrap().used_archive);
    }
    let refusal = wallet.sign_watched(&key(last), transfer(last, 1), None).unwrap_err();
    assert!(matches!(refusal, WalletError::Watch(WatchError::Forgotten(..))), "{refusal}");
    world.is_archive_down.store(false, Ordering::Relaxed);
    assert!(wallet.mend().unwrap().used_archive);
    pay(&mut wallet, last, transfer(last, 1), None);
}

#[test]
fn watch_that_missed_the_window_needs_an_archive() {
    let world = World::new();
    let (mut wallet, _dir) = world.wallet();
    watch_all(&mut wallet, &[1]);
    world.is_archive_down.store(true, Ordering::Relaxed);
    (0..TAU - 2).for_each(|_| world.block());
    assert_eq!(held(&mut wallet, 1), Some(START.0));
    (0..TAU - 1).for_each(|_| world.block());
    assert!(matches!(wallet.sync(), Err(WalletError::Watch(WatchError::Behind { .. }))));
    world.is_archive_down.store(false, Ordering::Relaxed);
    assert!(wallet.sync().unwrap().used_archive);
}

#[test]
fn transaction_that_no_validator_takes_is_proved_expired() {
    let world = World::new();
    let (mut wallet, _dir) = world.wallet();
    watch_all(&mut wallet, &[1, 2]);
    let id = wallet.sign_watched(&key(1), transfer(2, 5), None).unwrap().id();
    let mut status_after_a_block = |_| {
        world.block();
        wallet.sync().unwrap().watch.status(id).unwrap().name()
    };
    let statuses: Vec<_> = (0..TAU).map(&mut status_after_a_block).collect();
    assert_eq!(statuses[TAU as usize - 2..], ["pending", "expired"]);
}

#[test]
fn payment_request_with_a_false_balance_is_refused() {
    let world = World::new();
    let ((mut payer, _a), (mut payee, dir)) = (world.wallet(), world.wallet());
    watch_all(&mut payer, &[by_slot()[10]]);
    let file = dir.path().join("request.json");
    payee.request(&address(by_slot()[30])).unwrap().save(&file).unwrap();
    let hex = |amount: u64| format!("{:016x}", amount.swap_bytes());
    std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace(&hex(START.0), &hex(5))).unwrap();
    let refusal = payer.watch_payee(&PaymentRequest::load(&file).unwrap()).unwrap_err();
    assert!(matches!(refusal, WalletError::Watch(WatchError::BadRequest)), "{refusal}");
}

/// A validator that hides every block's writes, with a summary to match.
struct Forger(Arc<World>);

impl ValidatorLink for Forger {
    fn name(&self) -> String {
        "forger".into()
    }

    fn light_block(&self, height: Option<u64>) -> Result<LightBlock, String> {
        self.0.light_block(height)
    }

    fn query(&self, query: &[u8]) -> Result<Vec<u8>, String> {
        let reply = self.0.query(query)?;
        let Ok((_, Query::Record { .. })) = codec::decode::<(Hash, Query)>(query, 256) else {
            return Ok(reply);
        };
        let (_, bytes) =
            codec::decode::<Result<(u32, Vec<u8>), Refusal>>(&reply, reply.len()).unwrap().unwrap();
        let mut record: BlockRecord = codec::decode(&bytes, bytes.len()).unwrap();
        Arc::make_mut(&mut record.changes).writes.clear();
        record.summary.dictionary.changes = record.changes.hash();
        let bytes = codec::encode(&record);
        Ok(codec::encode(&Ok::<_, Refusal>((bytes.len() as u32, bytes))))
    }

    fn items(&self, height: u64) -> Result<Vec<Vec<u8>>, String> {
        self.0.items(height)
    }

    fn broadcast(&self, item: &[u8]) -> Result<Broadcast, String> {
        self.0.broadcast(item)
    }
}

#[test]
fn validator_that_forges_changes_is_caught() {
    let (world, dir) = (World::new(), tempfile::tempdir().unwrap());
    let mut wallet =
        wallet_on(dir.path(), world.client_with(vec![Arc::new(Forger(world.clone())), world.clone()]));
    watch_all(&mut wallet, &[2]);
    world.others_send(&[world.network.sign(1, transfer(2, 5))], false);
    (0..2).for_each(|_| world.block());
    assert_eq!(held(&mut wallet, 2), Some(START.0 + 5));
    assert_eq!(wallet.client().liars()[0].name, "forger");
}

#[test]
fn validator_refuses_queries_that_are_out_of_range() {
    let world = World::new();
    let (chain, height) = (world.network.genesis.chain().hash, Height(1));
    let refusal = |bytes: &[u8]| {
        codec::decode::<Result<(), Refusal>>(&world.query(bytes).unwrap(), 999).unwrap().unwrap_err()
    };
    let ask = |query| refusal(&codec::encode(&(chain, query)));
    assert!(matches!(refusal(b"junk"), Refusal::BadRequest(_)));
    assert_eq!(
        refusal(&codec::encode(&(Hash::default(), Query::Summary { height }))),
        Refusal::WrongChain(chain)
    );
    assert_eq!(ask(Query::Record { height, offset: u32::MAX }), Refusal::NotFound);
    assert_eq!(ask(Query::Commitment { height, bucket: u64::MAX }), Refusal::NotFound);
    assert_eq!(ask(Query::Scalars { height, bucket: 0 }), Refusal::NotFound);
    let beyond = ask(Query::Scalars { height: Height(u64::MAX), bucket: u64::MAX });
    assert_eq!(beyond, Refusal::NoSuchHeight { earliest: Height(0), latest: Height(2) });
}
