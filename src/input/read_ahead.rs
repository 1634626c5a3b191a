//! Decompresses on a second thread, so that one large file keeps two cores busy.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::thread;

/// Smaller blocks cost more in waking the other thread, and in the decoder's copying of its window.
const BLOCK_BYTES: usize = 512 << 10;
/// Some stretches are slow to inflate and others to parse, and neither thread should wait through them.
const BLOCKS_AHEAD: usize = 16;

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
                let read = source.read(&mut buffer);
                if matches!(read, Ok(0)) || send_full.send(read.map(|length| (buffer, 0..length))).is_err() {
                    return;
                }
            }
        });
        consume(&mut Blocks { full, send_spare, current: Block::default() });
    });
}

struct Blocks {
    full: Receiver<io::Result<Block>>,
    send_spare: Sender<Vec<u8>>,
    current: Block,
}

impl Read for Blocks {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        if self.current.1.is_empty() {
            let Ok(block) = self.full.recv() else { return Ok(0) };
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
