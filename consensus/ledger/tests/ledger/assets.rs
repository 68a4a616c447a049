//! Issued currencies, and the memos that any payment may have.

use tamandua_ledger::modules::asset::{self, Action::*, AssetId, Holding, InvalidTerms, Record, Terms};
use tamandua_ledger::modules::{bank, read_record};
use tamandua_ledger::*;
use tamandua_primitives::codec;

use crate::fixture::*;
use crate::protocol2::upgraded;
use crate::votes::council;

const ISSUER: u8 = 2;

pub(crate) fn code(receipt: &Receipt) -> &str {
    match &receipt.outcome {
        Outcome::Applied { .. } => "applied",
        Outcome::Failed { failure, .. } => failure.code(),
    }
}

/// The next blocks bring the refills that the tail wants, so that deletions go through.
pub(crate) fn refilled(fixture: &mut Fixture) -> &mut Fixture {
    let params = fixture.ledger.chain().params;
    while !fixture.ledger.summary().dictionary.wanted_refills(&params.dictionary(), 4).is_empty() {
        fixture.block(&[fixture.refill()]);
    }
    fixture
}

struct Issue(Fixture, AssetId);

impl Issue {
    /// The issuer has minted 100 units for account 3.
    fn new(is_freezable: bool) -> Self {
        let (salt, terms) = ([0; 16], Terms::new("EUR", 2, is_freezable).unwrap());
        let mut issue = Self(upgraded(council(&[1])), AssetId::new(&address(ISSUER), &salt, &terms));
        assert_eq!(issue.run(ISSUER, Create { salt, terms: terms.clone() }), "applied");
        assert_eq!(issue.run(ISSUER, Create { salt, terms }), "asset_exists");
        assert_eq!(issue.run(ISSUER, issue.mint(3, 100)), "applied");
        issue
    }

    fn run(&mut self, signer: u8, action: asset::Action) -> String {
        let receipt = refilled(&mut self.0).run(signer, vec![action.into()]);
        assert_eq!(bank::payments(&receipt), []);
        let record: Record = read_record(&self.0.get(&asset::record_key(&self.1)).unwrap()).unwrap();
        assert_eq!((0..10).filter_map(|holder| self.held(holder)).sum::<u64>(), record.supply);
        code(&receipt).into()
    }

    fn held(&self, holder: u8) -> Option<u64> {
        let value = self.0.get(&asset::holding_key(&address(holder), &self.1))?;
        Some(read_record::<Holding>(&value).unwrap().units)
    }

    fn mint(&self, to: u8, units: u64) -> asset::Action {
        Mint { asset: self.1, to: address(to), units, memo: Memo::default() }
    }

    fn pay(&self, to: u8, units: Option<u64>) -> asset::Action {
        Transfer { asset: self.1, to: address(to), units, memo: Memo::default() }
    }

    fn freeze(&self, holder: u8, is_frozen: bool) -> asset::Action {
        Freeze { asset: self.1, holder: address(holder), is_frozen }
    }
}

#[test]
fn holdings_add_up_to_the_supply_and_an_emptied_one_is_deleted() {
    let mut issue = Issue::new(false);
    let asset = issue.1;
    for (signer, action, expected) in [
        (3, issue.pay(4, Some(30)), "applied"),
        (3, issue.pay(3, None), "applied"),
        (3, issue.pay(4, Some(71)), "insufficient_funds"),
        (5, issue.pay(4, None), "zero_amount"),
        (3, issue.mint(3, 1), "not_the_issuer"),
        (ISSUER, issue.mint(3, u64::MAX - 99), "supply_overflow"),
        (ISSUER, issue.freeze(3, true), "not_freezable"),
        (4, Burn { asset, units: 10 }, "applied"),
        (ISSUER, Handover { asset, issuer: address(5) }, "applied"),
        (ISSUER, issue.mint(3, 1), "not_the_issuer"),
        (5, issue.mint(4, 1), "applied"),
        (3, issue.pay(4, None), "applied"),
    ] {
        assert_eq!(issue.run(signer, action.clone()), expected, "{action:?}");
    }
    assert_eq!((issue.held(3), issue.held(4)), (None, Some(91)));
}

#[test]
fn frozen_holding_neither_pays_nor_is_paid_until_it_is_thawed() {
    let mut issue = Issue::new(true);
    assert_eq!(
        [issue.run(ISSUER, issue.freeze(4, true)), issue.run(3, issue.freeze(4, false))],
        ["applied", "not_the_issuer"]
    );
    assert_eq!(
        [issue.run(3, issue.pay(4, Some(1))), issue.run(ISSUER, issue.mint(4, 1))],
        ["holding_frozen"; 2]
    );
    issue.run(ISSUER, issue.freeze(3, true));
    assert_eq!(
        [issue.run(3, issue.pay(5, Some(1))), issue.run(3, Burn { asset: issue.1, units: 1 })],
        ["holding_frozen"; 2]
    );
    issue.run(ISSUER, issue.freeze(3, false));
    issue.run(ISSUER, issue.freeze(4, false));
    assert_eq!((issue.held(4), issue.run(3, issue.pay(4, Some(1)))), (None, "applied".into()));
}

#[test]
fn memo_is_in_the_receipt_and_never_reads_as_a_payment() {
    // Its encoding has the eight bytes of an amount.
    let short = Memo { tag: None, reference: "123456".parse().unwrap() };
    let longest = Memo { tag: Some(u64::MAX), reference: "é".repeat(32).parse().unwrap() };
    let pay = |memo| {
        Action::from(bank::Action::TransferWithMemo { to: address(99), amount: Some(Amount(5)), memo })
    };
    let early = council(&[1]).transaction(2, vec![pay(short)]);
    assert_eq!(Protocol::of(1).admits(&early), Err(Inadmissible::TooNew { needed: 2, version: 1 }));

    let receipt = upgraded(council(&[1])).run(2, vec![pay(short), transfer(99, 5), pay(longest)]);
    assert_eq!(
        (codec::encode(&short).len(), bank::payments(&receipt)),
        (8, vec![(address(99), Amount(5)); 3])
    );
    let shown = Vec::from_iter(receipt.movements().iter().map(|one| (one.place, one.memo)));
    assert_eq!(shown, [(0, short), (1, Memo::default()), (2, longest)]);
}

#[test]
fn what_people_type_of_tags_references_and_assets_has_one_reading() {
    let payee = Payee { address: address(1), tag: Some(u64::MAX) };
    let text = payee.to_string();
    assert_eq!([text.parse(), text.to_uppercase().parse()], [Ok(payee); 2]);
    assert_eq!(text.parse::<Address>(), Err(InvalidAddress::Tagged));
    assert_eq!(text.replace("lll", "lql").parse::<Payee>(), Err(InvalidAddress::Checksum));
    assert!("é".repeat(33).parse::<Reference>().unwrap_err().to_string().contains("this has 66"));
    assert!(codec::decode::<Reference>(&[1, 0xff], 2).is_err());

    let currency = |decimals| {
        Currency::from(AssetId::new(&address(1), &[0; 16], &Terms::new("A", decimals, false).unwrap()))
    };
    assert_eq!(
        [currency(2).parse("1.50"), currency(0).parse("150"), currency(0).parse("150.0")],
        [Ok(150); 3]
    );
    assert_eq!(
        [currency(2).parse("1.005"), currency(18).parse("19")],
        [2, 18].map(|n| Err(InvalidUnits::BeyondAsset(n)))
    );
    assert_eq!(
        [currency(2).format(-1050), currency(0).format(100), currency(18).format(1)],
        ["-10.5", "100", "0.000000000000000001"]
    );
    for symbol in ["", "tam", "1A", "ЕUR", "ABCDEFGHIJKLM"] {
        assert_eq!(Terms::new(symbol, 2, false), Err(InvalidTerms::Symbol), "{symbol}");
    }
    assert!(Terms::new("A", 19, false).is_err() && format!("{:064}", 13).parse::<AssetId>().is_err());
}
