use std::{
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    time::Duration,
};

use prost::Message;
use tamandua_replica::{
    abci::server::{MAX_CONNECTIONS, Server},
    halt::Halt,
};
use tamandua_testing::wait_for;
use tendermint_abci::{Application, Client, ClientBuilder};
use tendermint_proto::v0_38::abci::*;

use crate::toy::Toy;

/// Fails every commit: by raising the halt if it has it, and otherwise by panicking.
#[derive(Clone)]
struct Failing(Option<Halt>);

impl Application for Failing {
    fn commit(&self) -> ResponseCommit {
        self.0.as_ref().expect("the disk is full").raise("the disk is full".to_owned());
        ResponseCommit::default()
    }
}

fn serve(app: impl Application, halt: &Halt) -> Server {
    Server::start(TcpListener::bind("127.0.0.1:0").unwrap(), app, halt.clone()).unwrap()
}

fn connect(server: &Server) -> Client {
    ClientBuilder::new(1 << 20).connect(server.address()).unwrap()
}

/// All that the server sends in answer to `bytes` before it closes the connection.
fn exchange(server: &Server, bytes: &[u8]) -> Vec<u8> {
    let mut stream = TcpStream::connect(server.address()).unwrap();
    stream.write_all(bytes).unwrap();
    let mut answer = Vec::new();
    let _ = stream.read_to_end(&mut answer);
    answer
}

#[test]
fn connections_share_the_application_and_carry_a_full_block() {
    let server = serve(Toy::default(), &Halt::new());
    let (mut consensus, mut info) = (connect(&server), connect(&server));
    let block =
        RequestFinalizeBlock { height: 1, txs: vec![vec![7; 2 << 20].into(); 4], ..Default::default() };
    let app_hash = consensus.finalize_block(block).unwrap().app_hash;
    consensus.commit().unwrap();
    assert_eq!(info.info(RequestInfo::default()).unwrap().last_block_app_hash, app_hash);
}

#[test]
fn a_failed_commit_is_never_acknowledged_and_closes_every_connection() {
    for raises in [true, false] {
        let halt = Halt::new();
        let server = serve(Failing(raises.then(|| halt.clone())), &halt);
        let mut idle = TcpStream::connect(server.address()).unwrap();
        assert_eq!(halt.wait_timeout(Duration::ZERO), None);
        let requests = [request::Value::Commit(RequestCommit {}), request::Value::Flush(RequestFlush {})];
        let frames = requests.map(|value| Request { value: Some(value) }.encode_length_delimited_to_vec());
        assert!(exchange(&server, &frames.concat()).is_empty());
        assert!(halt.wait_timeout(Duration::from_secs(60)).unwrap().contains("the disk is full"));
        assert_eq!(idle.read(&mut [0]).unwrap_or(0), 0);
    }
}

#[test]
fn a_bad_frame_closes_only_its_own_connection() {
    let halt = Halt::new();
    let server = serve(Toy::default(), &halt);
    let mut client = connect(&server);
    for frame in [&[0xff, 0xff, 0xff, 0x7f][..], &[0xff; 11], &[2, 0xff, 0xff], &[0]] {
        assert!(exchange(&server, frame).is_empty());
    }
    assert!(client.flush().is_ok() && halt.reason().is_none());
}

#[test]
fn connections_over_the_cap_are_refused_until_one_closes() {
    let server = serve(Toy::default(), &Halt::new());
    let mut clients: Vec<_> = (0..MAX_CONNECTIONS).map(|_| connect(&server)).collect();
    assert!(clients.iter_mut().all(|client| client.flush().is_ok()));
    assert!(connect(&server).flush().is_err());
    clients.pop();
    wait_for("a free connection", || connect(&server).flush().ok());
}

#[test]
fn dropping_the_server_closes_its_connections_and_lets_go_of_the_application() {
    let app = Toy::default();
    let server = serve(app.clone(), &Halt::new());
    let mut client = connect(&server);
    client.flush().unwrap();
    drop(server);
    assert!(client.flush().is_err());
    assert_eq!(std::sync::Arc::strong_count(&app.0), 1);
}
