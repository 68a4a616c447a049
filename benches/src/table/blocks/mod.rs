//! Whether protocol 2's costs are true: full blocks of the worst that it allows, beside full blocks of transfers.

mod actions;
mod chain;

use rayon::ThreadPool;
use tamandua_dictionary::Source;
use tamandua_ledger::limits::{MAX_BLOCK_BYTES, MAX_ITEM_BYTES};
use tamandua_ledger::{Bundle, Check, Item, Load, Rejection, Transaction};
use tamandua_primitives::codec;
use tamandua_testnet::account_key;

use self::actions::{Maker, WORST};
use self::chain::Chain;
use super::Bench;
use super::row::{Row, Target, against};
use crate::error::{Error, ensure};
use crate::timing::{medians, pool, timed};

const ROUNDS: usize = 3;
const TRANSFERS_IN_BUNDLE: usize = 1000;
const MOST_IN_BUNDLE: usize = 8192;

type Items = Vec<Vec<u8>>;

/// Items from `next`, for as long as the block has room for them.
fn fill(
    chain: &mut Chain,
    mut next: impl FnMut(&mut Chain) -> Result<Vec<u8>, Error>,
) -> Result<Items, Error> {
    let (mut items, mut load, mut bytes) = (Vec::new(), Load::default(), 0);
    loop {
        let item = next(chain)?;
        (load, bytes) = (load + chain.ledger.protocol().decode(&item)?.load(), bytes + item.len());
        if !load.fits_in(chain.ledger.room()) || bytes > MAX_BLOCK_BYTES {
            return Ok(items);
        }
        items.push(item);
    }
}

fn transfers(chain: &mut Chain, count: usize) -> Result<Vec<Transaction>, Error> {
    (0..count).map(|_| chain.sign(vec![chain.transfer()])).collect()
}

fn of_transfers(chain: &mut Chain, each: usize) -> Result<Items, Error> {
    fill(chain, |chain| transfers(chain, each).and_then(|transfers| chain.bundle(transfers)))
}

fn of_actions(chain: &mut Chain, make: Maker) -> Result<Items, Error> {
    fill(chain, |chain| chain.sign(make(chain)?).and_then(|one| chain.bundle(vec![one])))
}

/// Each needs a transaction of its own, and one in a bundle would be mostly proof.
fn of_proposals(chain: &mut Chain) -> Result<Items, Error> {
    fill(chain, |chain| {
        let transactions =
            (0..50).map(|_| chain.sign(actions::proposals(chain)?)).collect::<Result<_, _>>()?;
        chain.bundle(transactions)
    })
}

/// With the first one's last point in its last item. The batch then fails at its very end, and each is checked alone.
fn spoiled(mut items: Items) -> Result<Items, Error> {
    let point = *items
        .first()
        .and_then(|first| first.last_chunk::<48>())
        .ok_or(Error::Wrong("the block is empty"))?;
    items.last_mut().and_then(|last| last.last_chunk_mut()).into_iter().for_each(|last| *last = point);
    Ok(items)
}

/// One item, again and again. Its transactions are skipped, but its proof is checked each time.
fn repeated(chain: &mut Chain, item: Item) -> Result<Items, Error> {
    fill(chain, |_| Ok(item.encode()))
}

fn of_single_proofs(chain: &mut Chain) -> Result<Items, Error> {
    let transactions = transfers(chain, 30)?;
    let witness = chain.prover.single_witness(&chain.mirror, &Bundle::keys(&transactions))?;
    repeated(chain, Item::Bundle(Bundle { transactions, witness }))
}

/// The seconds that a block takes, and the bytes of its record.
fn run(chain: &mut Chain, pool: &ThreadPool, items: &Items) -> Result<(f64, usize), Error> {
    let (record, seconds) = pool.install(|| timed(|| chain.execute(items)));
    chain.mirror.apply(&record.changes)?;
    Ok((seconds, codec::encoded_len(&record)))
}

pub(super) fn rows(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    type Filler = Box<dyn Fn(&mut Chain) -> Result<Items, Error>>;
    let items: [(&str, Filler); 6] = [
        ("proposals with 16 approvals", Box::new(of_proposals)),
        ("bundles of one transfer", Box::new(|chain| of_transfers(chain, 1))),
        ("those, the last with a false proof", Box::new(|chain| spoiled(of_transfers(chain, 1)?))),
        (
            "transfers, the last bundle with a false proof",
            Box::new(|chain| spoiled(of_transfers(chain, TRANSFERS_IN_BUNDLE)?)),
        ),
        ("witnesses of single proofs", Box::new(of_single_proofs)),
        ("refills", Box::new(|chain| repeated(chain, Item::Refill(chain.mirror.refill(1)?)))),
    ];
    let actions = WORST
        .iter()
        .map(|&(name, make)| (name, Box::new(move |chain: &mut Chain| of_actions(chain, make)) as Filler));

    let (mut chain, two, mut rows) = (Chain::new(bench.keys as u64)?, pool(2)?, Vec::new());
    for (name, filler) in actions.chain(items) {
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            let usual = of_transfers(&mut chain, TRANSFERS_IN_BUNDLE)?;
            let usual = run(&mut chain, &two, &usual)?.0;
            let worst = filler(&mut chain)?;
            rounds.push((run(&mut chain, &two, &worst)?, usual));
        }
        rounds.sort_by(|((a, _), b), ((c, _), d)| (a / b).total_cmp(&(c / d)));
        let ((worst, bytes), usual) = rounds[ROUNDS / 2];
        let detail = format!("{}; a record of {:.1} MB", against(worst, usual), bytes as f64 / 1e6);
        let name = format!("a full block of {name}: time over one of transfers");
        rows.push(Row::ratio(name, worst / usual, detail, Target::AtMost(2.0)));
    }
    rows.push(dearest_refusal(&mut chain, &bench.one_thread)?);
    Ok(rows)
}

/// The longest bundle of transfers, with a true proof, and a false signature at its end.
fn dearest_refusal(chain: &mut Chain, pool: &ThreadPool) -> Result<Row, Error> {
    let mut transactions = transfers(chain, MOST_IN_BUNDLE)?;
    // A real signature of something else, so that only the last step of the batch finds it false.
    let forged = account_key(0).sign(b"something else");
    let item = loop {
        let last = transactions.pop().map(|last| Transaction::new(last.body().clone(), forged));
        transactions.extend(last.and_then(Result::ok));
        match chain.bundle(transactions.clone())? {
            item if item.len() <= MAX_ITEM_BYTES => break item,
            item => transactions.truncate(transactions.len() * MAX_ITEM_BYTES / item.len() - 10),
        }
    };
    let ledger = &chain.ledger;
    let check = || ledger.begin_check(ledger.protocol().decode(&item)?, false).and_then(Check::finish);
    let [seconds] = medians(|| {
        let (verdict, seconds) = pool.install(|| timed(check));
        ensure(verdict.err() == Some(Rejection::Signature), "the forgery was not refused for its signature")
            .map(|()| [seconds])
    })?;
    let detail = format!("{} transfers with a true proof, the last of them forged", transactions.len());
    Ok(Row::amount(
        "a mempool's dearest refusal, on one thread",
        seconds * 1e3,
        " ms",
        detail,
        Target::AtMost(250.0),
    ))
}
