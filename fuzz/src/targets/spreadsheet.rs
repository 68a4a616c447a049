//! The binary's own readers: payments and data sets in CSV, cards, files of operations, and times.

use std::fs;

use tamandua_cli::Failure;
use tamandua_cli::input::{amounts, card::Card, dataset, kv_file, payments, time};

use crate::world::{address, key};
use crate::{Case, case, leak, scratch, shown};

pub fn cases() -> Vec<Case> {
    let (path, to) = (leak(scratch().join("input")), address(1));
    let saved = |input: &[u8]| {
        fs::write(&**path, input).unwrap();
        &**path
    };
    let commas = format!(
        "\u{feff}Wages\r\nAddress,Amount,Reference\r\n{to},\"1,234.5\",\"a \"\"b\"\"\"\r\n\r\n{to},2 TAM\r\n"
    );
    let semicolons = format!("amount;address;asset\n1 234,5;{to};\n2;{to};{:064}\n", 2);
    let utf16 =
        format!("\u{feff}address\tamount\n{to}\t1\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let card = Card::new("a".into(), key(1).public_key(), to, format!("{:040}@[::1]:26656", 0));
    let operations = format!(
        r#"[{{"op":"put","key":"a","value":"b"}},{{"op":"assert","key":"a","owner":"{to}","present":true}}]"#
    );
    vec![
        case([commas.into_bytes(), semicolons.into_bytes(), utf16], move |input| {
            let (payments, _) = shown(payments::read(saved(input), None, true))?;
            assert!(payments.iter().all(|(order, _)| order.units > Some(0)));
            Some(())
        }),
        case(["1,234.5", "1.234,5 TAM", "1’234’567"], |input| {
            let cell = str::from_utf8(input).ok()?;
            let amount = shown(amounts::Amounts::default().parse(cell))?;
            assert_eq!(digits(&amount.to_string()), digits(cell), "an amount lost or gained a digit");
            Some(())
        }),
        case(["Visits\nid;ms\na;412.0\nb;3\n", "{\"id\":\"a\"}\n{\"ms\":3}"], move |input| {
            shown(dataset::read(saved(input), Some("id"))).map(|table| assert!(table.rows() > 0))
        }),
        case([card.to_json()], move |input| {
            let text = shown(Card::read(saved(input)))?.to_json();
            assert_eq!(Card::read(saved(text.as_bytes())).unwrap().to_json(), text);
            Some(())
        }),
        case([operations], move |input| {
            shown(kv_file::read(saved(input), to, |owner| owner.parse().map_err(Failure::usage))).map(drop)
        }),
        case(["2026-03-31", "2026-03-31T14:30", "2026-03-31 14:30:59.5Z"], |input| {
            shown(time::parse_ms(str::from_utf8(input).ok()?)).map(drop)
        }),
    ]
}

fn digits(text: &str) -> String {
    String::from_iter(text.chars().filter(char::is_ascii_digit)).trim_matches('0').into()
}
