//! An archive's replies. The real client asks, one reply is forged, and it must tell the truth or fail.

use std::fmt::Debug;

use tamandua_client::Client;
use tamandua_client::modules::directory::Directory;
use tamandua_client::modules::{escrow::Escrow, log::Log, telemetry::Profile};
use tamandua_dictionary::Key;
use tamandua_ledger::Height;
use tamandua_ledger::modules::{bank, validators};
use tamandua_protocol::Reply;

use crate::world::{LAST, Wire, World, address, name};
use crate::{Case, canonical, case, leak, shown};

pub fn cases() -> Vec<Case> {
    let world = World::new();
    let head = leak(Wire::new(world, LAST).client().head().unwrap());
    let (ballots, keys) = (Key::new(&[validators::PREFIX]).unwrap(), [1, 2, 200].map(address));
    let keys = keys.map(|address| bank::account_key(&address));
    let tree = Log::new(&mut Wire::new(world, LAST).client(), *head, name()).checkpoint().unwrap();
    let all = [
        // An older head is true as well.
        forgeries(world, |client| {
            shown(client.head())
                .map(|head| world.header(head.header().height()).hash() == head.header().hash())
        }),
        forgeries(world, |client| Some(shown(client.balance(head, Height(7), &address(1)))?.value)),
        forgeries(world, move |client| shown(client.values(head, &keys))),
        forgeries(world, move |client| shown(client.list(head, head.height(), &ballots, 10))),
        forgeries(world, |client| shown(client.summary(head, Height(3)))),
        forgeries(world, |client| shown(client.status(head, &world.landed[2]))),
        forgeries(world, |client| shown(client.status(head, &world.expired))),
        forgeries(world, |client| shown(client.rules(head))),
        // An archive may leave things out of these.
        forgeries(world, |client| shown(client.named_archives()).map(drop)),
        forgeries(world, |client| Some(shown(client.statement(head, &address(1), 0))?.closing)),
        forgeries(world, move |client| shown(Log::new(client, *head, name()).prove(tree, &[0, 13]))),
        forgeries(world, move |client| shown(Log::new(client, *head, name()).earlier(tree, 5))),
        forgeries(world, move |client| {
            Some(shown(Log::new(client, *head, name()).leaves(tree, 9))?.remove(0))
        }),
        forgeries(world, |client| {
            let audit = shown(Directory::open(client, name()))?.audit(client, 1, drop);
            shown(audit).map(|audit| audit.epoch <= 3)
        }),
        forgeries(world, |client| shown(Profile::read(client, head, &name(), None))),
        forgeries(world, |client| {
            let mut escrow = Escrow::new(client, head);
            let deposit = shown(escrow.deposits(None, None))?.remove(0);
            shown(escrow.backup(&deposit))
        }),
    ];
    all.into_iter().flatten().collect()
}

/// A case for each reply that `read` needs.
fn forgeries<T: Debug + PartialEq + 'static>(
    world: &'static World,
    read: impl Fn(&mut Client) -> Option<T> + 'static,
) -> Vec<Case> {
    let (wire, read) = (leak(Wire::new(world, LAST)), leak(read));
    let truth = leak(read(&mut wire.client()).unwrap());
    let forge = |(question, reply)| {
        case([reply], move |input| {
            canonical::<Reply>(input);
            assert_eq!(read(&mut wire.forging(&question, input).client())?, *truth, "a lie was believed");
            Some(())
        })
    };
    wire.exchanges().into_iter().map(forge).collect()
}
