//! Light blocks and saved trust, against the light client.

use tamandua_client::Clock;
use tamandua_client::light::{LightBlock, LightClient, Options, Trust};
use tamandua_primitives::codec;

use crate::world::{Frozen, LAST, World};
use crate::{Case, canonical, case, json, shown, stable_json};

pub fn cases() -> Vec<Case> {
    let world = World::new();
    let mut light = LightClient::new(Trust::of_genesis(&world.genesis), Options::default());
    light.advance(world.header(5), Frozen.now_ms(), &mut |_| None).unwrap();
    let pinned = Trust::pinned(&world.chain().id, 5, world.header(5).hash());
    let trusts = [Trust::of_genesis(&world.genesis), pinned, light.trust().clone()];

    let saved =
        case(trusts.iter().map(json), |input| advance(world, stable_json(input)?, world.header(LAST)));
    let headers = trusts.map(|trust| {
        case([5, 6, LAST].map(|height| codec::encode(&world.header(height))), move |input| {
            let block: LightBlock = canonical(input)?;
            assert!(input.len() <= LightBlock::MAX_BYTES);
            advance(world, trust.clone(), block)
        })
    });
    headers.into_iter().chain([saved]).collect()
}

/// Offers `block` to a light client, which must believe none but the chain's own.
pub(super) fn advance(world: &World, trust: Trust, block: LightBlock) -> Option<()> {
    let mut fetch = |height| (1..=LAST).contains(&height).then(|| world.header(height));
    let header =
        shown(LightClient::new(trust, Options::default()).advance(block, Frozen.now_ms(), &mut fetch))?;
    let truth = world.header(header.height());
    assert_eq!(
        (header.hash(), header.app_hash()),
        (truth.hash(), truth.app_hash()),
        "a false header was verified"
    );
    Some(())
}
