//! Slow links between hosts. Not every kernel has `netem`, so packets pass through this process.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tun_tap::{Iface, Mode};

use crate::hosts::{address, ip, namespace};

/// Each way.
const DELAY: Duration = Duration::from_millis(100);
/// For all that a host sends.
pub(super) const MBIT: u32 = 50;
/// A packet that would wait longer for its turn is dropped.
const QUEUE: Duration = Duration::from_millis(200);
/// The last byte of an IPv4 packet's destination.
const TO: usize = 19;

/// Routes all that passes between the first `count` hosts over such links, for as long as those hosts last.
pub(super) fn lay(count: usize) -> Result<()> {
    let devices = Arc::new((0..count).map(|host| plug(host, count)).collect::<Result<Vec<_>>>()?);
    for host in 0..count {
        let ((send, receive), own, all) =
            (mpsc::channel::<(Instant, Vec<u8>)>(), devices.clone(), devices.clone());
        thread::spawn(move || {
            let (mut packet, mut free) = ([0; 2048], Instant::now());
            while let Ok(length) = own[host].recv(&mut packet) {
                let now = Instant::now();
                if free < now + QUEUE && length > TO && packet[0] >> 4 == 4 {
                    free = free.max(now) + Duration::from_nanos(8000 * length as u64 / u64::from(MBIT));
                    send.send((free + DELAY, packet[..length].to_vec())).ok();
                }
            }
        });
        thread::spawn(move || {
            for (due, packet) in receive {
                if let Some(wait) = due.checked_duration_since(Instant::now()) {
                    // Waking for each packet would take a core.
                    thread::sleep(wait.max(Duration::from_millis(1)));
                }
                let to = (0..count).find(|&other| address(other).octets()[3] == packet[TO]);
                to.map(|other| all[other].send(&packet));
            }
        });
    }
    Ok(())
}

fn plug(host: usize, count: usize) -> Result<Iface> {
    let (name, device) = (namespace(host), format!("wire{host}"));
    let iface = Iface::without_packet_info(&device, Mode::Tun).context("cannot open /dev/net/tun")?;
    ip(&format!("link set {device} netns {name}"))?;
    ip(&format!("-n {name} link set {device} up txqueuelen 10000"))?;
    for other in (0..count).filter(|&other| other != host) {
        ip(&format!("-n {name} route add {} dev {device} src {}", address(other), address(host)))?;
    }
    Ok(iface)
}
