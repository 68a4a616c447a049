use std::time::Duration;

use tamandua_primitives::{Hash, codec};
use tamandua_protocol::light::{
    LightBlock, LightClient, LightError, Options, Trust, Validators, VerifiedHeader,
};
use tamandua_replica::engine::{Engine, Sequencer};
use tendermint::block::{CommitSig, signed_header::SignedHeader};

use crate::toy::{CHAIN, GENESIS_MS, Toy, key, sequencer};

const SEEDS: [u8; 4] = [1, 2, 3, 4];
const OPTIONS: Options = Options {
    trusting_period: Duration::from_secs(10_000),
    clock_drift: Duration::from_secs(5),
    max_header_age: Duration::from_secs(60),
};

/// The time of a block: they come once a second, from the genesis time on.
fn time_ms(height: u64) -> u64 {
    GENESIS_MS + (height - 1) * 1000
}

fn grow(chain: &Sequencer, blocks: u64, items: &[[u8; 3]]) {
    for _ in 0..blocks {
        chain.force_block(time_ms(chain.height() + 1), items.iter().map(Vec::from).collect()).unwrap();
    }
}

fn chain(seeds: &[u8], blocks: u64) -> Sequencer {
    let chain = sequencer(seeds, &[Toy::default()]);
    grow(&chain, blocks, &[]);
    chain
}

/// A chain whose one validator is replaced `changes` times, once every `gap` blocks.
fn changing_chain(changes: u8, gap: u64) -> (Sequencer, LightClient) {
    let chain = chain(&[0], 0);
    for seed in 0..changes {
        chain.add_key(key(seed + 1));
        grow(&chain, 1, &[[b'v', seed, 0], [b'v', seed + 1, 10]]);
        grow(&chain, gap - 1, &[]);
    }
    (chain, client(&[0]))
}

fn client(seeds: &[u8]) -> LightClient {
    let validators: Vec<_> = seeds.iter().map(|seed| (key(*seed).public_key(), 10)).collect();
    LightClient::new(Trust::genesis(CHAIN, GENESIS_MS, &validators), OPTIONS)
}

fn block(chain: &Sequencer, height: u64) -> LightBlock {
    chain.light_block(Some(height)).unwrap()
}

fn follow(client: &mut LightClient, chain: &Sequencer) -> Result<VerifiedHeader, LightError> {
    let newest = block(chain, chain.height());
    client.advance(newest, time_ms(chain.height()), &mut |height| chain.light_block(Some(height)).ok())
}

fn offer(client: &mut LightClient, block: LightBlock, now_ms: u64) -> Result<VerifiedHeader, LightError> {
    client.advance(block, now_ms, &mut |_| None)
}

fn edited(block: &LightBlock, edit: impl FnOnce(&mut SignedHeader)) -> LightBlock {
    let mut signed_header = block.signed_header().clone();
    edit(&mut signed_header);
    LightBlock::new(signed_header, block.validators().clone(), block.next_validators().clone()).unwrap()
}

#[test]
fn any_header_of_unchanged_validators_verifies_from_genesis_without_a_fetch() {
    let chain = chain(&SEEDS, 20);
    for height in [1, 2, 20] {
        let block = block(&chain, height);
        let header = offer(&mut client(&SEEDS), block.clone(), time_ms(height)).unwrap();
        assert_eq!((header.height(), header.time_ms()), (height, time_ms(height)));
        assert_eq!((header.hash(), header.app_hash()), (block.hash(), block.app_hash()));
    }
}

#[test]
fn saved_trust_carries_on_and_refuses_to_go_back() {
    let (chain, mut first) = (chain(&SEEDS, 5), client(&SEEDS));
    let header = follow(&mut first, &chain).unwrap();
    let saved = serde_json::to_string(first.trust()).unwrap();
    let mut second = LightClient::new(serde_json::from_str(&saved).unwrap(), OPTIONS);
    assert_eq!(follow(&mut second, &chain), Ok(header));
    assert_eq!(
        offer(&mut second, block(&chain, 4), time_ms(5)),
        Err(LightError::Behind { height: 4, trusted: 5 })
    );
    grow(&chain, 1, &[]);
    assert_eq!(follow(&mut second, &chain).unwrap().height(), 6);
}

#[test]
fn bisection_follows_validators_that_were_all_replaced() {
    let (chain, mut client) = changing_chain(3, 30);
    let missing = offer(&mut client, block(&chain, 90), time_ms(90)).unwrap_err();
    assert_eq!((missing.is_lie(), missing), (false, LightError::Missing { height: 45 }));
    let wrong_height = client.advance(block(&chain, 90), time_ms(90), &mut |_| Some(block(&chain, 1)));
    assert!(wrong_height.unwrap_err().is_lie());
    assert_eq!(follow(&mut client, &chain).unwrap().height(), 90);
}

#[test]
fn a_call_that_runs_out_of_fetches_keeps_its_progress() {
    let (chain, mut client) = changing_chain(200, 1);
    assert!(matches!(follow(&mut client, &chain), Err(LightError::TooManyFetches { reached: 100.. })));
    assert_eq!(follow(&mut client, &chain).unwrap().height(), 200);
}

#[test]
fn a_chain_of_other_validators_or_of_two_thirds_or_less_is_a_lie() {
    for seeds in [&[7, 8][..], &[1], &[1, 2]] {
        let mut client = client(&SEEDS);
        assert!(follow(&mut client, &chain(seeds, 9)).unwrap_err().is_lie());
        assert_eq!(client.trust().height(), 0);
    }
}

#[test]
fn an_edited_block_is_a_lie_even_when_it_is_also_from_the_future() {
    let genuine = block(&chain(&SEEDS, 100), 100);
    let strangers = Validators::new(&[(key(9).public_key(), 10)]).unwrap();
    for forged in [
        edited(&genuine, |signed| signed.header.app_hash = vec![7; 32].try_into().unwrap()),
        edited(&genuine, |signed| {
            signed.header.app_hash = vec![7; 32].try_into().unwrap();
            signed.commit.block_id.hash = signed.header.hash();
        }),
        edited(&genuine, |signed| signed.commit.signatures[..2].fill(CommitSig::BlockIdFlagAbsent)),
        edited(&genuine, |signed| signed.commit.signatures = vec![signed.commit.signatures[0].clone(); 4]),
        LightBlock::new(genuine.signed_header().clone(), genuine.validators().clone(), strangers).unwrap(),
    ] {
        for now_ms in [time_ms(100), GENESIS_MS] {
            assert!(offer(&mut client(&SEEDS), forged.clone(), now_ms).unwrap_err().is_lie());
        }
    }
}

#[test]
fn a_second_header_is_a_conflict_only_if_trusted_validators_signed_it() {
    let (honest, fork, mut client) = (chain(&SEEDS, 3), chain(&SEEDS, 2), client(&SEEDS));
    grow(&fork, 1, &[*b"abc"]);
    follow(&mut client, &honest).unwrap();
    let conflict = LightError::Conflict { trusted: block(&honest, 3), other: block(&fork, 3) };
    assert_eq!(follow(&mut client, &fork), Err(conflict));
    assert!(follow(&mut client, &chain(&[9], 3)).unwrap_err().is_lie());
    assert_eq!(client.trust().block(), Some(&block(&honest, 3)));
}

#[test]
fn another_chain_is_named() {
    let mut client = LightClient::new(Trust::genesis("other", GENESIS_MS, &[]), OPTIONS);
    let wrong = LightError::WrongChain { expected: "other".into(), found: CHAIN.into() };
    assert_eq!(follow(&mut client, &chain(&SEEDS, 1)), Err(wrong));
}

#[test]
fn a_header_must_be_near_the_local_clock() {
    let block = block(&chain(&SEEDS, 50), 50);
    let at = |now_ms| offer(&mut client(&SEEDS), block.clone(), now_ms);
    assert!(at(time_ms(45)).is_ok() && at(time_ms(110)).is_ok());
    assert_eq!(at(time_ms(44)), Err(LightError::FromFuture { height: 50, skew: Duration::from_secs(6) }));
    assert_eq!(at(time_ms(111)), Err(LightError::Stale { height: 50, age: Duration::from_secs(61) }));
}

#[test]
fn expired_trust_is_renewed_by_a_pinned_header() {
    let chain = chain(&SEEDS, 1);
    let now_ms = time_ms(20_000);
    (0..3).for_each(|_| drop(chain.produce_block(now_ms).unwrap()));
    let advance = |mut client: LightClient| {
        client.advance(block(&chain, 4), now_ms, &mut |height| chain.light_block(Some(height)).ok())
    };
    let pinned = |height, hash| advance(LightClient::new(Trust::pinned(CHAIN, height, hash), OPTIONS));
    assert!(advance(client(&SEEDS)).unwrap_err().to_string().contains("wallet connect --trust HEIGHT:HASH"));
    assert!(matches!(pinned(1, block(&chain, 1).hash()), Err(LightError::Expired { height: 1, .. })));
    assert!(pinned(2, block(&chain, 2).hash()).is_ok() && pinned(4, block(&chain, 4).hash()).is_ok());
    assert_eq!(pinned(2, Hash::default()), Err(LightError::NotPinned { height: 2 }));
    assert_eq!(pinned(5, Hash::default()), Err(LightError::Behind { height: 4, trusted: 5 }));
}

#[test]
fn a_validator_set_has_distinct_members_and_bounded_power() {
    let member = |seed, power| (key(seed).public_key(), power);
    let too_many: Vec<_> = (0..=150).map(|seed| member(seed, 1)).collect();
    let overflowing = [member(1, u64::MAX), member(2, 2)];
    for members in [&[][..], &[member(1, 0)], &[member(1, 1), member(1, 2)], &overflowing, &too_many] {
        assert!(Validators::new(members).is_err());
    }
}

#[test]
fn the_largest_block_fits_the_limit() {
    let chain = chain(&Vec::from_iter(0..150), 0);
    grow(&chain, 2, &[[b'v', 0, 11]]);
    let largest = block(&chain, 2);
    assert_eq!(codec::decode(&codec::encode(&largest), LightBlock::MAX_BYTES), Ok(largest));
}

#[test]
fn no_damage_to_the_bytes_panics_or_verifies_another_header() {
    let genuine = block(&chain(&[1], 3), 3);
    let bytes = codec::encode(&genuine);
    for at in 0..bytes.len() {
        assert!(codec::decode::<LightBlock>(&bytes[..at], LightBlock::MAX_BYTES).is_err());
        for flip in [0x01, 0x10, 0x80, 0xff] {
            let mut damaged = bytes.clone();
            damaged[at] ^= flip;
            let Ok(block) = codec::decode::<LightBlock>(&damaged, LightBlock::MAX_BYTES) else { continue };
            assert_eq!(codec::encode(&block), damaged);
            assert!(offer(&mut client(&[1]), block, time_ms(3)).is_err(), "byte {at}");
        }
    }
}
