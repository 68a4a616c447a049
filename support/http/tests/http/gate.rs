//! The gate, before a server that sends back what it was sent.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::num::NonZeroU32;
use std::thread;
use std::time::{Duration, Instant};

use tamandua_http::Gate;
use tamandua_testing::DEADLINE;

fn start() -> Gate {
    Gate::start(TcpListener::bind("127.0.0.1:0").unwrap(), NonZeroU32::MIN).unwrap()
}

fn read_all(mut stream: &TcpStream) -> Vec<u8> {
    let mut bytes = Vec::new();
    stream.set_read_timeout(Some(DEADLINE)).and_then(|()| stream.read_to_end(&mut bytes)).unwrap();
    bytes
}

/// The server answers only once the caller has closed its half.
fn echo(gate: &Gate, request: &[u8]) -> Vec<u8> {
    let server = TcpListener::bind(gate.inner()).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            let (mut stream, _) = server.accept().unwrap();
            stream.write_all(&read_all(&stream)).unwrap();
        });
        let mut stream = TcpStream::connect(gate.address()).unwrap();
        stream.write_all(request).and_then(|()| stream.shutdown(Shutdown::Write)).unwrap();
        read_all(&stream)
    })
}

#[test]
fn bytes_pass_whole_and_no_sooner_than_the_budget_lets_them() {
    let (gate, began) = (start(), Instant::now());
    let request = Vec::from_iter((0..5u32 << 18).flat_map(u32::to_le_bytes));
    assert!(echo(&gate, &request) == request);
    // Four of the five MiB may come at once.
    assert!(began.elapsed() >= Duration::from_secs(1));
}

#[test]
fn caller_is_dropped_while_the_server_is_down_and_served_once_it_is_up() {
    let gate = start();
    assert_eq!(read_all(&TcpStream::connect(gate.address()).unwrap()), b"");
    assert_eq!(echo(&gate, b"status"), b"status");
}
