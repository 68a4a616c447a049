//! One ABCI connection: protobuf messages, each after its length as a varint, answered in order.

use std::{
    any::Any,
    io::{self, BufRead, BufReader, BufWriter, Write},
    net::TcpStream,
    panic::{self, AssertUnwindSafe},
};

use borsh::BorshDeserialize;
use prost::{Message, bytes::Bytes};
use tamandua_primitives::codec::{Varint, invalid};
use tendermint_abci::Application;
use tendermint_proto::v0_38::abci::{Request, Response, request, response};

use crate::halt::Halt;

/// Twice the largest request, which is a snapshot chunk of 16 MB.
const MAX_FRAME_BYTES: u64 = 32 << 20;

const BUFFER_BYTES: usize = 64 << 10;

/// Answers requests until the peer leaves or the halt is raised.
pub(super) fn serve<A: Application>(stream: &TcpStream, app: &A, halt: &Halt) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, stream);
    let mut writer = BufWriter::with_capacity(BUFFER_BYTES, stream);
    while let Some(request) = read_request(&mut reader)? {
        let is_flush = matches!(request, request::Value::Flush(_));
        let Some(response) = answer(app, request, halt) else { break };
        writer.write_all(&Response { value: Some(response) }.encode_length_delimited_to_vec())?;
        if is_flush || reader.buffer().is_empty() {
            writer.flush()?;
        }
    }
    Ok(())
}

fn read_request(reader: &mut impl BufRead) -> io::Result<Option<request::Value>> {
    if reader.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let Varint(len) = Varint::deserialize_reader(reader)?;
    if len > MAX_FRAME_BYTES {
        return Err(invalid(format!("a request of {len} bytes is over the limit of {MAX_FRAME_BYTES}")));
    }
    let mut frame = vec![0; len as usize];
    reader.read_exact(&mut frame)?;
    let request = Request::decode(Bytes::from(frame)).map_err(|error| invalid(error.to_string()))?;
    request.value.map(Some).ok_or_else(|| invalid("a request is of no kind that ABCI 0.38 has"))
}

/// The application's response, unless the node was halted before the call or during it.
fn answer<A: Application>(app: &A, request: request::Value, halt: &Halt) -> Option<response::Value> {
    if halt.reason().is_some() {
        return None;
    }
    // Whatever a panic leaves half done is not used again, since the halt stops all later calls.
    let response = panic::catch_unwind(AssertUnwindSafe(|| dispatch(app, request)))
        .map_err(|panic| halt.raise(format!("the application panicked: {}", panic_message(&*panic))));
    response.ok().filter(|_| halt.reason().is_none())
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

fn dispatch<A: Application>(app: &A, request: request::Value) -> response::Value {
    use request::Value as In;
    use response::Value as Out;
    match request {
        In::Echo(request) => Out::Echo(app.echo(request)),
        In::Flush(_) => Out::Flush(app.flush()),
        In::Info(request) => Out::Info(app.info(request)),
        In::InitChain(request) => Out::InitChain(app.init_chain(request)),
        In::Query(request) => Out::Query(app.query(request)),
        In::CheckTx(request) => Out::CheckTx(app.check_tx(request)),
        In::Commit(_) => Out::Commit(app.commit()),
        In::ListSnapshots(_) => Out::ListSnapshots(app.list_snapshots()),
        In::OfferSnapshot(request) => Out::OfferSnapshot(app.offer_snapshot(request)),
        In::LoadSnapshotChunk(request) => Out::LoadSnapshotChunk(app.load_snapshot_chunk(request)),
        In::ApplySnapshotChunk(request) => Out::ApplySnapshotChunk(app.apply_snapshot_chunk(request)),
        In::PrepareProposal(request) => Out::PrepareProposal(app.prepare_proposal(request)),
        In::ProcessProposal(request) => Out::ProcessProposal(app.process_proposal(request)),
        In::ExtendVote(request) => Out::ExtendVote(app.extend_vote(request)),
        In::VerifyVoteExtension(request) => Out::VerifyVoteExtension(app.verify_vote_extension(request)),
        In::FinalizeBlock(request) => Out::FinalizeBlock(app.finalize_block(request)),
    }
}
