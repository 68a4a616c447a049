//! The rule for names.

use tamandua_ozks::{Device, InvalidName, Username};

fn normal(text: &str) -> Result<String, InvalidName> {
    text.parse().map(|name: Username| name.to_string())
}

#[test]
fn spellings_of_one_username_agree() {
    for (typed, expected) in [
        (" Alice@Example.ORG\n", "alice@example.org"),
        ("ＡＬＩＣＥ", "alice"),
        ("a\u{200b}li\u{ad}ce\u{202e}", "alice"),
        ("Zoe\u{308}", "zoë"),
        ("ZOË", "zoë"),
        ("Straße", "strasse"),
        ("ΟΔΟΣ", "οδοσ"),
        ("οδος", "οδοσ"),
        ("ﬁ\u{212a}", "fik"),
        ("+1\u{a0} 555  0100", "+1 555 0100"),
    ] {
        assert_eq!(normal(typed).as_deref(), Ok(expected));
    }
    assert_ne!(normal("zoe"), normal("zoë"));
}

#[test]
fn a_normal_form_stays_as_it_is() {
    for c in ('\0'..'\u{3400}').chain('\u{a000}'..'\u{ac80}').chain('\u{f900}'..'\u{20000}') {
        for name in [format!("{c}"), format!("A{c}\u{301}")].iter().filter_map(|text| normal(text).ok()) {
            assert_eq!(normal(&name).as_ref(), Ok(&name), "{c:?}");
        }
    }
}

#[test]
fn what_is_no_name_is_refused_with_its_reason() {
    assert_eq!(normal(" \u{200b} "), Err(InvalidName::Empty("username")));
    assert_eq!(normal(&"a".repeat(256)), Err(InvalidName::TooLong("username", 255)));
    for c in ['\0', '\n', '\u{1b}', '\u{fffd}', '\u{e000}', '\u{378}'] {
        assert_eq!(normal(&format!("a{c}b")), Err(InvalidName::Character("username", c)));
    }
}

#[test]
fn a_device_keeps_its_case() {
    assert_eq!(" Zoe\u{308}'s Phone ".parse::<Device>().unwrap().as_str(), "Zoë's Phone");
    assert!(["", "a\u{202e}b", &"a".repeat(65)].iter().all(|text| text.parse::<Device>().is_err()));
}
