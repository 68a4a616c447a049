//! What people type. Whatever is read must read the same once it has been printed.

use std::fmt::{Debug, Display};
use std::str::FromStr;

use tamandua_client::keystore::Mnemonic;
use tamandua_client::modules::directory::DeviceKey;
use tamandua_client::{Cursor, PaymentLink};
use tamandua_client_core::modules::telemetry::wire::ClientId;
use tamandua_ledger::modules::{Label, directory::Url};
use tamandua_ledger::{Address, Amount, Currency, Payee, TxId};
use tamandua_node::Pin;
use tamandua_ozks::{Device, Username};
use tamandua_primitives::Hash;
use tamandua_verenc::Scheme;

use crate::world::address;
use crate::{Case, case, shown};

pub fn cases() -> Vec<Case> {
    let (address, hash) = (address(1).to_string(), Hash::of("a", &0).to_string());
    let (tagged, asset) =
        (Payee { address: address.parse().unwrap(), tag: Some(7) }.to_string(), format!("{:064}", 2));
    let phrase = format!("1. Abandon\n2) {}about", "abandon ".repeat(10));
    vec![
        printed::<Address>(&[&address, &address.to_uppercase()]),
        printed::<Amount>(&["1.5", ".000001", "18446744073709.551615"]),
        printed::<Payee>(&[&address, &tagged]),
        printed::<Currency>(&["TAM", &asset]),
        printed::<Cursor>(&["7", &format!("7-{hash}-0@0a1b2c3d")]),
        printed::<PaymentLink>(&[&format!(
            "tamandua:{tagged}?amount=1.5&asset={asset}&reference=a%20%C3%A9+b"
        )]),
        printed::<TxId>(&[&hash]),
        printed::<Label>(&["a-b_c.9"]),
        printed::<Url>(&["https://[::1]:8443/keys/"]),
        printed::<Username>(&["Alice@Example.org", "Ｓtraße\u{200b}  ǅ", "ᾼ\u{301}İﬃ한", "¨a\u{345}\u{323}"]),
        printed::<Device>(&[" Phone ", "e\u{301}\u{2000}Å한"]),
        printed::<DeviceKey>(&["0x00FF"]),
        printed::<ClientId>(&[&address, "user:dave"]),
        printed::<Scheme>(&["Robust", "dkgith-16-32"]),
        case([format!("5:{hash}")], |input| {
            let pin: Pin = shown(str::from_utf8(input).ok()?.parse())?;
            assert_eq!(String::from(pin).parse(), Ok(pin));
            Some(())
        }),
        case([phrase], |input| {
            let phrase = shown(Mnemonic::parse(str::from_utf8(input).ok()?))?.phrase();
            assert_eq!(Mnemonic::parse(&phrase).unwrap().phrase(), phrase);
            Some(())
        }),
    ]
}

fn printed<T: FromStr<Err: Display> + Display + Debug + PartialEq>(seeds: &[&str]) -> Case {
    case(seeds.iter().copied(), |input| {
        let value: T = shown(str::from_utf8(input).ok()?.parse())?;
        assert_eq!(shown(value.to_string().parse()), Some(value));
        Some(())
    })
}
