//! A home whose parts lie on other disks.

use std::os::unix::fs::symlink;
use std::{fs, path::Path};

use crate::lone::{Node, stop};

const PARTS: [&str; 3] = ["store", "cometbft/data", "cometbft/data/blockstore.db"];

/// Moves each part to a folder on `disk`, which looks like the root of a file system.
fn spread(node: &Node, disk: &Path) {
    for part in PARTS {
        let (link, folder) = (node.path(part), tempfile::tempdir_in(disk).unwrap().keep());
        fs::create_dir(folder.join("lost+found")).unwrap();
        fs::write(folder.join("lost+found/orphan"), "").unwrap();
        fs::remove_dir_all(&link).ok();
        symlink(folder, link).unwrap();
    }
}

#[test]
fn archive_over_several_disks_is_backed_up_and_restored_in_place() {
    let (founder, disk) = (Node::founder(), tempfile::tempdir_in("/dev/shm").unwrap());
    let [archive, heir] = [(); 2].map(|()| Node::init("archive"));
    for node in [&archive, &heir] {
        node.found("alone", &founder);
        spread(node, disk.path());
    }
    let (validator, running, backup) = (founder.start(), archive.start(), founder.path("backup"));
    archive.advance();
    let copied = archive.home.run(&format!("archive backup {}", backup.display()));
    stop(running);
    for part in PARTS {
        assert!(
            !archive.path(part).join(".image").exists() && !backup.join(part).join("lost+found").exists()
        );
    }

    assert_eq!(heir.home.run(&format!("archive restore {}", backup.display())), copied);
    for part in PARTS {
        assert!(heir.path(part).is_symlink() && heir.path(part).join("lost+found/orphan").exists(), "{part}");
    }
    let running = heir.start();
    assert!(Some(heir.advance()) > copied["height"].as_u64());
    heir.home.run("archive verify");
    [running, validator].into_iter().for_each(stop);
}
