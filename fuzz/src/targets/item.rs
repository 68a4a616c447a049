//! Bundles and refills, sealed or not, from their bytes to a committed block.

use tamandua_dictionary::Source;
use tamandua_ledger::{Bundle, Check, Item, Protocol, Transaction};
use tamandua_replica::engine::Engine;

use crate::world::{LAST, SIGNERS, World, actions, address, key, time_ms};
use crate::{Case, case, leak, shown};

pub fn cases() -> Vec<Case> {
    let world = World::new();
    let ledger = leak(world.ledger());
    let signed = Vec::from_iter(actions::cheap().into_iter().map(|actions| world.sign(0, actions).unwrap()));
    let bundles = signed.chunks(1).chain([&signed[..]]).flat_map(|transactions| {
        let bundle = |witness| Item::Bundle(Bundle { transactions: transactions.into(), witness }).encode();
        world.witnesses(&Bundle::keys(transactions)).map(bundle)
    });
    let wanted = world.node.tip().dictionary.tail_start - 1;
    let refill = |height: u64| Item::Refill(world.states[height as usize].refill(wanted).unwrap()).encode();
    let seeds = Vec::from_iter(bundles.chain([LAST, LAST - 2].map(refill)));

    let run = move |input: &[u8], vet: &dyn Fn(&mut Transaction)| {
        let mut item = shown(Protocol::latest().decode(input))?.item().clone();
        assert_eq!(item.encode(), input, "an item has two encodings");
        if let Item::Bundle(bundle) = &mut item {
            bundle.transactions.iter_mut().for_each(vet);
        }
        let decoded = shown(ledger.protocol().decode(&item.encode()))?;
        shown(ledger.begin_check(decoded, false).and_then(Check::finish))?;
        match &item {
            Item::Bundle(bundle) => world.assert_true(&bundle.witness),
            Item::Refill(refill) => {
                let slots = world.states[refill.height.0 as usize].slots(refill.bucket);
                assert_eq!(refill.slots, slots.unwrap_or_default(), "a false refill was verified");
            }
            _ => {}
        }
        world.try_out(item.encode());
        Some(item)
    };
    let signers = Vec::from_iter((0..SIGNERS).map(|number| (address(number), key(number))));
    let sign_again = move |transaction: &mut Transaction| {
        if let Some((_, key)) = signers.iter().find(|(address, _)| *address == transaction.body().signer) {
            *transaction = transaction.body().clone().sign(world.chain(), key).unwrap();
        }
    };
    let sealer = world.copy().archive.replica().clone();
    sealer.seal_with(key(0));
    let sealed = sealer.vouching_for(world.bundle(signed[..1].into()), |sealed| sealed);
    vec![
        case([sealed], move |input| {
            let engine = world.copy().engine;
            shown(engine.submit(input.into()))?;
            let block = engine.produce_block(time_ms(LAST + 1)).unwrap();
            let is_taken = block.results.iter().all(|result| result.code == 0);
            assert!(
                is_taken && block.items.iter().all(|item| input.ends_with(item)),
                "a bad item was proposed"
            );
            Some(())
        }),
        case(seeds.clone(), move |input| run(input, &sign_again).map(drop)),
        case(seeds, move |input| {
            let item = run(input, &|_| ())?;
            // Anyone can sign for a key of small order, so only an account that can pay is of interest.
            let mut owners = item.transactions().iter().filter(|found| found.body().signer == address(0));
            assert!(owners.all(|found| signed.contains(found)), "a forged transaction was verified");
            Some(())
        }),
    ]
}
