//! Amounts and addresses as people type them.

use tamandua_ledger::*;

use crate::fixture::address;

#[test]
fn amounts_read_and_print_exactly() {
    for (text, units) in [
        ("0", 0),
        ("0.000001", 1),
        ("1.5", 1_500_000),
        ("100", 100_000_000),
        ("18446744073709.551615", u64::MAX),
    ] {
        assert_eq!((text.parse(), Amount(units).to_string()), (Ok(Amount(units)), text.into()));
    }
    assert_eq!([".5".parse(), "0.50000000".parse()], [Ok(Amount(500_000)); 2]);
}

#[test]
fn amount_that_is_unclear_or_would_lose_digits_is_refused() {
    use InvalidAmount::*;
    let cases =
        [("", Syntax), (".", Syntax), ("-1", Syntax), ("+1", Syntax), ("1e3", Syntax), ("1.2.3", Syntax)];
    let more = [("1,234", Comma), ("0.0000001", TooPrecise), ("18446744073709.551616", TooLarge)];
    for (text, error) in cases.into_iter().chain(more) {
        assert_eq!(text.parse::<Amount>(), Err(error), "{text}");
    }
}

#[test]
fn any_one_mistyped_character_of_an_address_is_caught() {
    let text = address(1).to_string();
    assert_eq!([text.parse(), text.to_uppercase().parse()], [Ok(address(1)); 2]);
    for place in 4..text.len() {
        let typo = format!(
            "{}{}{}",
            &text[..place],
            if &text[place..=place] == "q" { "p" } else { "q" },
            &text[place + 1..]
        );
        assert_eq!(typo.parse::<Address>(), Err(InvalidAddress::Checksum));
    }
    assert_eq!(text[..61].parse::<Address>(), Err(InvalidAddress::Length(61)));
    assert_eq!("tä€".parse::<Address>(), Err(InvalidAddress::Prefix));
}
