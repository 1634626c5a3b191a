//! Decompresses on a second thread, so that one large file keeps two cores busy.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::mpsc::{Receiver, Sender, SyncSender, TryRecvError, TrySendError, channel, sync_channel};
use std::thread;
use std::time::Duration;

/// Smaller blocks cost more in waking the other thread, and in the decoder's copying of its window.
const BLOCK_BYTES: usize = 512 << 10;
/// Some stretches are slow to inflate and others to parse, and neither thread should wait through them.
const BLOCKS_AHEAD: usize = 16;

/// A thread that the other wakes is often moved to the other's core, where they take turns. So each waits by the clock.
const NAP: Duration = Duration::from_micros(200);

/// A buffer, and the part of it that is still to be read.
type Block = (Vec<u8>, Range<usize>);

/// Runs `consume` on the bytes and errors of `source`, which must end with a read of no bytes.
pub fn read_ahead(mut source: impl Read + Send, consume: impl FnOnce(&mut dyn Read)) {
    let (send_full, full) = sync_channel(BLOCKS_AHEAD);
    let (send_spare, spare) = channel::<Vec<u8>>();
    thread::scope(|scope| {
        scope.spawn(move || {
            loop {
                let mut buffer = spare.try_recv().unwrap_or_default();
                buffer.resize(BLOCK_BYTES, 0);
                let (length, last_read) = fill(&mut buffer, &mut source);
                let has_ended = matches!(last_read, Ok(0));
                let block = (length > 0).then_some(Ok((buffer, 0..length)));
                let mut news = block.into_iter().chain(last_read.err().map(Err));
                if news.any(|news| !send(&send_full, news)) || has_ended {
                    return;
                }
            }
        });
        consume(&mut Blocks { full, send_spare, current: Block::default() });
    });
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

/// Returns whether the other thread is still there.
fn send<T>(sender: &SyncSender<T>, mut news: T) -> bool {
    loop {
        match sender.try_send(news) {
            Err(TrySendError::Full(unsent)) => news = unsent,
            sent => return sent.is_ok(),
        }
        thread::sleep(NAP);
    }
}

fn receive<T>(receiver: &Receiver<T>) -> Option<T> {
    loop {
        match receiver.try_recv() {
            Err(TryRecvError::Empty) => thread::sleep(NAP),
            received => return received.ok(),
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
        if self.current.1.is_empty() {
            let Some(block) = receive(&self.full) else { return Ok(0) };
            let (used, _) = std::mem::replace(&mut self.current, block?);
            // The other thread has finished if this fails, and needs no more blocks.
            self.send_spare.send(used).ok();
        }
        let (buffer, unread) = &mut self.current;
        let amount = (&buffer[unread.clone()]).read(output)?;
        unread.start += amount;
        Ok(amount)
    }
}
