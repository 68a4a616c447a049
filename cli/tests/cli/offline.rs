//! Commands that need no network, and bad input.

use crate::harness::*;

#[test]
fn key_is_recovered_from_its_words_in_another_home() {
    let (first, second) = (Home::new(), Home::new());
    let made = first.run("wallet new mine --no-passphrase");
    let words = second.file("words.txt", format!("\u{feff}{}\r\n", text(&made["mnemonic"])));
    second.run(&format!("wallet import again --mnemonic-file {words} --no-passphrase"));
    let listed = &second.run("wallet list")["keys"][0];
    assert_eq!((&listed["address"], &listed["public_key"]), (&made["address"], &made["public_key"]));
    first.fails(1, "wallet new mine --no-passphrase", "already exists");
}

#[test]
fn bad_input_names_its_cause() {
    let home = Home::new();
    let address = text(&home.run("wallet new mine --no-passphrase")["address"]).to_owned();
    let mistyped = format!("{}{}", &address[..61], if address.ends_with('q') { 'p' } else { 'q' });
    let (words, operations) =
        (home.file("words.txt", "ant eater"), home.file("ops.json", "[\n{\"op\": \"frob\"}]"));
    let cases = [
        ("wallet new other".to_owned(), "--no-passphrase"),
        ("wallet balance nobody".to_owned(), "no key named"),
        ("wallet balance mine".to_owned(), "wallet connect"),
        (format!("wallet balance {mistyped}"), "mistyped"),
        (format!("wallet import other --mnemonic-file {words}"), "words.txt"),
        ("wallet send --from mine --to mine --amount 1,234".to_owned(), "comma"),
        ("wallet send --from mine --to mine --amount 0.0000001".to_owned(), "decimals"),
        (format!("kv put {} v --from mine", "k".repeat(64)), "limit of 63"),
        (format!("kv apply {operations} --from mine"), "line 2"),
        ("validator run".to_owned(), "node.toml"),
        ("testnet up --bucket-size 5".to_owned(), "power of two"),
        ("testnet frob".to_owned(), "frob"),
    ];
    for (line, cause) in cases {
        home.fails(2, &line, cause);
    }
}

#[test]
fn without_cometbft_or_go_it_says_what_to_install() {
    let home = Home::new();
    let error =
        json_of(home.command("testnet up").env("PATH", home.path()).env("XDG_CACHE_HOME", home.path()), 1);
    assert!(text(&error["error"]["message"]).contains("Install Go"), "{error}");
}
