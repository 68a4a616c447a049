//! The update task (§6): from updates to epochs on disk, and from there to the chain.

mod plan;
mod publisher;
mod queue;
mod writer;

pub(crate) use self::publisher::Publisher;
pub(crate) use self::queue::Queue;
pub(crate) use self::writer::Writer;
