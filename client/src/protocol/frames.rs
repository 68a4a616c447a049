//! Length-prefixed frames on libp2p streams.

use std::io;

use futures_util::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use libp2p::{StreamProtocol, request_response};
use tamandua_protocol::{MAX_REPLY_BYTES, MAX_REQUEST_BYTES};

/// A frame that announced more than its limit. It was not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the message is over the size limit")]
pub struct TooLarge;

/// The libp2p codec. It moves bytes only, so that decoding can happen off the network's thread.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frames;

impl request_response::Codec for Frames {
    type Protocol = StreamProtocol;
    type Request = Result<Vec<u8>, TooLarge>;
    type Response = Vec<u8>;

    async fn read_request<T>(&mut self, _: &StreamProtocol, stream: &mut T) -> io::Result<Self::Request>
    where
        T: AsyncRead + Unpin + Send,
    {
        read(stream, MAX_REQUEST_BYTES).await
    }

    async fn read_response<T>(&mut self, _: &StreamProtocol, stream: &mut T) -> io::Result<Vec<u8>>
    where
        T: AsyncRead + Unpin + Send,
    {
        read(stream, MAX_REPLY_BYTES).await?.map_err(io::Error::other)
    }

    async fn write_request<T>(
        &mut self,
        _: &StreamProtocol,
        stream: &mut T,
        request: Self::Request,
    ) -> io::Result<()>
    where
        T: AsyncWrite + Unpin + Send,
    {
        write(stream, request.map_err(io::Error::other)?).await
    }

    async fn write_response<T>(
        &mut self,
        _: &StreamProtocol,
        stream: &mut T,
        reply: Vec<u8>,
    ) -> io::Result<()>
    where
        T: AsyncWrite + Unpin + Send,
    {
        write(stream, reply).await
    }
}

async fn read(stream: &mut (impl AsyncRead + Unpin), limit: usize) -> io::Result<Result<Vec<u8>, TooLarge>> {
    let mut len = [0; 4];
    stream.read_exact(&mut len).await?;
    let len = u32::from_le_bytes(len);
    if len as usize > limit {
        return Ok(Err(TooLarge));
    }
    // It grows as bytes arrive, so announcing a length costs the reader nothing.
    let mut frame = Vec::new();
    if stream.take(len.into()).read_to_end(&mut frame).await? < len as usize {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(Ok(frame))
}

async fn write(stream: &mut (impl AsyncWrite + Unpin), mut frame: Vec<u8>) -> io::Result<()> {
    let len = u32::try_from(frame.len()).map_err(|_| io::Error::other(TooLarge))?;
    // One write, and only one copy while it waits for the reader.
    frame = [&len.to_le_bytes(), frame.as_slice()].concat();
    stream.write_all(&frame).await
}
