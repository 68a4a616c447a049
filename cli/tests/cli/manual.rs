//! The manual's links, and its guides for one party, run as they are written. `guide.rs` runs those for several.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::dev::dev;
use crate::harness::*;

/// The `sh` blocks of a page.
fn blocks(page: &str) -> Vec<&str> {
    page.split("\n```sh\n").skip(1).map(|block| block.split_once("\n```").unwrap().0).collect()
}

/// Runs `script` in a home with a new `dev` chain, and gives what it printed.
fn run(script: &str) -> (Home, String) {
    let home = Home::new();
    let mut chain = dev(&home);
    let script = ["8350", "8351", "8370"]
        .iter()
        .fold(script.to_owned(), |script, port| script.replace(port, &free_port().to_string()));
    let ours = Path::new(env!("CARGO_BIN_EXE_tamandua")).parent().unwrap().to_owned();
    let path =
        env::join_paths([ours].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    let mut bash = Command::new("bash");
    bash.args(["-exuo", "pipefail", "-c", &format!("trap 'jobs -p | xargs -r kill' EXIT\n{script}")]);
    bash.current_dir(home.path()).env("PATH", path).env("TAMANDUA_HOME", home.path()).env("no_proxy", "*");
    let output = bash.output().unwrap();
    chain.kill().and_then(|()| chain.wait()).unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    (home, String::from_utf8(output.stdout).unwrap())
}

/// Runs all the blocks of a page as one script.
pub(crate) fn follow(page: &str) -> (Home, String) {
    run(&blocks(page).join("\n"))
}

#[test]
fn first_payment_works_as_written() {
    let (_, said) = follow(include_str!("../../../docs/start/first-payment.md"));
    assert!(said.contains("Closing balance: 1.5 TAM") && said.contains("Paid 0.5 TAM"), "{said}");
}

#[test]
fn guide_to_backing_up_a_key_works_as_written() {
    let page = blocks(include_str!("../../../docs/guides/escrow.md")).join("\n");
    let (home, _) = run(&format!("export TAMANDUA_PASSPHRASE=typed\n{page}"));
    let [recovered, opened, joined] = ["recovered", "opened", "joined"]
        .map(|name| fs::read(home.path().join(format!("{name}.pem"))).unwrap());
    assert!(recovered == opened && opened == joined);
}

#[test]
fn guides_to_running_and_recovering_a_directory_work_as_written() {
    let start = blocks(include_str!("../../../docs/guides/directory-service.md"))[0];
    let [restore, backup, adopt] = blocks(include_str!("../../../docs/guides/directory-recovery.md"))[..]
    else {
        panic!()
    };
    let (save, take_over) = backup.split_once('\n').unwrap();
    let served = "for try in $(seq 600); do tamandua directory lookup chat zoe && break; sleep 0.2; done; tamandua directory lookup chat zoe";
    let lose_the_disk = "jobs -p | xargs kill; wait; rm -r directories";
    let script = [
        "printf 'username,device,key\\nzoe,phone,aa11\\n' > users.csv; echo typed > mirror.txt",
        "vault=$(tamandua vault create --from alice --member bob --threshold 1 --json | jq -r .address)",
        start,
        served,
        "tamandua directory set chat zoe --device phone=bb22",
        lose_the_disk,
        restore,
        served,
        save,
        lose_the_disk,
        take_over,
        adopt,
    ];
    let local = [
        ("https://keys.example.org", "http://127.0.0.1:8350"),
        ("/mnt/other-disk", "$PWD"),
        ("/backups/chat", "$PWD/backup"),
    ];
    let (_, said) =
        run(&local.iter().fold(script.join("\n"), |script, (there, here)| script.replace(there, here)));
    assert!(said.rsplit("Restored").nth(1).unwrap().contains("bb22"), "{said}");
}

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let files = tamandua_os::files::tree(root, "docs".as_ref()).unwrap().into_iter().map(|(_, path)| path);
    files.filter(|path| path.extension().unwrap() == "md").chain([root.join("README.md")]).collect()
}

fn anchor(heading: &str) -> String {
    heading
        .trim()
        .to_lowercase()
        .replace(|c: char| !c.is_alphanumeric() && !"-_ ".contains(c), "")
        .replace(' ', "-")
}

#[test]
fn every_link_leads_somewhere_and_the_index_has_every_page() {
    let (index, mut broken) = (include_str!("../../../docs/README.md"), Vec::new());
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        let images =
            text.split("src=\"docs").skip(1).map(|rest| format!("docs{}", rest.split('"').next().unwrap()));
        for link in links.map(String::from).chain(images).filter(|link| !link.starts_with("https://")) {
            let (file, place) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = |text: String| {
                text.lines()
                    .any(|line| line.starts_with('#') && anchor(line.trim_start_matches('#')) == place)
            };
            if !target.exists() || !(place.is_empty() || fs::read_to_string(&target).is_ok_and(has_heading)) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
        let name = page.to_str().unwrap().rsplit("/docs/").next().unwrap();
        assert!(
            page.ends_with("README.md") || index.contains(&format!("]({name})")),
            "{name} is not in the index"
        );
    }
    assert_eq!(broken, [""; 0]);
}

/// Some need other hosts, or other programs. Those too must be commands that this program takes.
#[test]
fn every_command_in_the_manual_has_flags_that_exist() {
    let (home, mut count) = (Home::new(), 0);
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap().replace("\\\n", "");
        for line in text.lines().filter_map(|line| line.trim().strip_prefix("tamandua ")) {
            let words = Vec::from_iter(
                line.split_whitespace().take_while(|word| !["#", "|", ">", "&"].contains(word)),
            );
            let command = words.iter().take_while(|word| {
                word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-') && !word.starts_with('-')
            });
            let command = Vec::from_iter(command.copied());
            let help = |depth: usize| {
                home.command(&format!("help {}", command[..depth].join(" "))).output().unwrap()
            };
            let help = (1..=command.len()).rev().map(help).find(|help| help.status.success());
            let help = String::from_utf8(help.unwrap_or_else(|| panic!("{line}")).stdout).unwrap();
            let is_known = |flag: &&&str| help.split([' ', '\n']).any(|word| word == **flag);
            let unknown = words.iter().filter(|word| word.starts_with("--")).find(|flag| !is_known(flag));
            assert!(unknown.is_none() && !help.contains("<COMMAND>"), "{}: {line}", page.display());
            count += 1;
        }
    }
    assert!(count > 100, "{count}");
}
