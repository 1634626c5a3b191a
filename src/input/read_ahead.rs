//! Decompresses on a second thread, so that one large file keeps two cores busy.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread;

/// The size of a block. Smaller ones cost more in waking the other thread, and in the decoder's copying of its window.
const BLOCK_BYTES: usize = 512 << 10;
/// How many blocks may be queued. Some stretches are slow to inflate and others to parse, and the queue keeps both
/// threads busy through them.
const BLOCKS_AHEAD: usize = 16;

#[derive(Default)]
struct Block {
    buffer: Vec<u8>,
    unread: Range<usize>,
}

/// Runs `consume` on the bytes and errors of `source`, which must end with a read of no bytes.
pub fn read_ahead(source: impl Read + Send, consume: impl FnOnce(&mut dyn Read)) {
    let (send_full, full) = sync_channel(BLOCKS_AHEAD);
    let (send_spare, spare) = channel();
    thread::scope(|scope| {
        scope.spawn(move || produce(source, &spare, &send_full));
        consume(&mut Blocks { full, send_spare, current: Block::default() });
    });
}

/// Sends blocks until the source ends, or nobody receives them any more.
fn produce(mut source: impl Read, spare: &Receiver<Vec<u8>>, full: &SyncSender<io::Result<Block>>) -> Option<()> {
    loop {
        let mut buffer = spare.try_recv().unwrap_or_default();
        buffer.resize(BLOCK_BYTES, 0);
        let (length, last_read) = fill(&mut buffer, &mut source);
        if length > 0 {
            full.send(Ok(Block { buffer, unread: 0..length })).ok()?;
        }
        match last_read {
            Ok(0) => return Some(()),
            Ok(_) => {}
            Err(error) => full.send(Err(error)).ok()?,
        }
    }
}

/// Reads until the buffer is full, the source ends or it fails. Returns how much came, and how the last read went.
fn fill(buffer: &mut [u8], source: &mut impl Read) -> (usize, io::Result<usize>) {
    let mut length = 0;
    loop {
        let read = source.read(&mut buffer[length..]);
        length += read.as_ref().unwrap_or(&0);
        if length == buffer.len() || !matches!(read, Ok(1..)) {
            return (length, read);
        }
    }
}

struct Blocks {
    full: Receiver<io::Result<Block>>,
    send_spare: Sender<Vec<u8>>,
    current: Block,
}

impl Read for Blocks {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        if self.current.unread.is_empty() {
            let Ok(block) = self.full.recv() else { return Ok(0) };
            let used = std::mem::replace(&mut self.current, block?);
            // Sending fails only if the other thread has finished, and then it needs no more buffers.
            self.send_spare.send(used.buffer).ok();
        }
        let Block { buffer, unread } = &mut self.current;
        let amount = (&buffer[unread.clone()]).read(output)?;
        unread.start += amount;
        Ok(amount)
    }
}
