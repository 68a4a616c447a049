//! A network namespace for each node, on one bridge with this process, and small disks that can be filled.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::net::Ipv4Addr;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::{env, ffi::OsStr, process::Command};

use anyhow::{Context, Result, bail, ensure};

/// The network namespace that this process came from, once it has left.
const OUTSIDE: &str = "TAMANDUA_CHAOS_OUTSIDE";
/// This process's address on the bridge.
pub(crate) const OWN: Ipv4Addr = address(253);
const DISK_BYTES: u64 = 512 << 20;

pub(crate) fn run<S: AsRef<OsStr>>(program: &str, args: impl IntoIterator<Item = S>) -> Result<()> {
    let mut command = Command::new(program);
    let output = command.args(args).output().with_context(|| format!("cannot run `{program}`"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(())
}

pub(crate) fn ip(words: &str) -> Result<()> {
    run("ip", words.split(' ')).context("chaos needs iproute2")
}

/// Starts this program again in new namespaces, unless it is in them, and lays the bridge there.
pub(crate) fn isolate() -> Result<()> {
    let current = fs::read_link("/proc/self/ns/net").context("chaos needs Linux")?;
    if env::var_os(OUTSIDE).is_none_or(|outside| outside == current) {
        let mut command = Command::new("unshare");
        command.args((!rustix::process::geteuid().is_root()).then_some("--map-root-user"));
        command.args(["--net", "--mount"]).arg(env::current_exe()?).args(env::args_os().skip(1));
        bail!("cannot run `unshare`, of util-linux: {}", command.env(OUTSIDE, current).exec());
    }
    // `ip` keeps its namespaces under /run.
    run("mount", ["-t", "tmpfs", "tmpfs", "/run"])?;
    let own = format!("address add {OWN}/24 dev chaos");
    ["link set lo up", "link add chaos type bridge", &own, "link set chaos up"].into_iter().try_for_each(ip)
}

pub(crate) const fn address(host: usize) -> Ipv4Addr {
    Ipv4Addr::new(10, 77, 0, host as u8 + 1)
}

pub(crate) fn namespace(host: usize) -> String {
    format!("host{host}")
}

/// So many hosts, numbered from 0.
pub(crate) struct Hosts(usize);

impl Hosts {
    pub(crate) fn new(count: usize) -> Result<Self> {
        for host in 0..count {
            let (name, address) = (namespace(host), address(host));
            ip(&format!("netns add {name}"))?;
            ip(&format!("link add {name} up master chaos type veth peer name eth0 netns {name}"))?;
            ip(&format!("-n {name} address add {address}/24 dev eth0"))?;
            ip(&format!("-n {name} link set eth0 up"))?;
            ip(&format!("-n {name} link set lo up"))?;
        }
        Ok(Self(count))
    }

    /// Drops every packet between `side` and the other hosts. This process still reaches them all.
    pub(crate) fn partition(&self, side: &[usize]) -> Result<()> {
        for one in 0..self.0 {
            for other in (0..self.0).filter(|other| side.contains(other) != side.contains(&one)) {
                ip(&format!("-n {} route add blackhole {}", namespace(one), address(other)))?;
            }
        }
        Ok(())
    }

    pub(crate) fn heal(&self) -> Result<()> {
        (0..self.0).try_for_each(|host| ip(&format!("-n {} route flush type blackhole", namespace(host))))
    }
}

impl Drop for Hosts {
    fn drop(&mut self) {
        for name in (0..self.0).map(namespace) {
            ip(&format!("link delete {name}")).and(ip(&format!("netns delete {name}"))).ok();
        }
    }
}

/// A file system in memory, in place of a folder.
pub(crate) struct Disk(PathBuf);

impl Disk {
    /// It starts with what the folder held.
    pub(crate) fn mount(folder: &Path) -> Result<Self> {
        let before = folder.with_extension("before");
        fs::create_dir_all(folder)
            .and_then(|()| fs::rename(folder, &before))
            .and_then(|()| fs::create_dir(folder))?;
        let size = format!("size={DISK_BYTES}");
        run(
            "mount",
            ["-t", "tmpfs", "-o", &size, "tmpfs"].map(OsStr::new).into_iter().chain([folder.as_os_str()]),
        )?;
        let disk = Self(folder.to_owned());
        run("cp", [Path::new("-a"), &before.join("."), folder])?;
        Ok(disk)
    }

    /// Takes all the space that is free now.
    pub(crate) fn fill(&self) -> Result<()> {
        let mut ballast = File::options().create(true).append(true).open(self.0.join("ballast"))?;
        match io::copy(&mut io::repeat(0).take(DISK_BYTES + 1), &mut ballast) {
            Err(error) if error.kind() == ErrorKind::StorageFull => Ok(()),
            other => bail!("{} did not fill up: {other:?}", self.0.display()),
        }
    }

    pub(crate) fn free(&self) -> Result<()> {
        Ok(fs::remove_file(self.0.join("ballast"))?)
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        run("umount", [Path::new("--lazy"), &self.0]).ok();
    }
}
