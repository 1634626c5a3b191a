//! Decompresses on a second thread, so that one large file keeps two cores busy.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::thread;

const BLOCK_BYTES: usize = 256 << 10;
const BLOCKS_AHEAD: usize = 8;

/// Runs `consume` on the bytes and errors of `source`, which must end with a read of no bytes.
pub fn read_ahead(mut source: impl Read + Send, consume: impl FnOnce(&mut dyn Read)) {
    let (send_full, full) = sync_channel(BLOCKS_AHEAD);
    let (send_spare, spare) = channel::<Vec<u8>>();
    thread::scope(|scope| {
        scope.spawn(move || {
            loop {
                let mut block = spare.try_recv().unwrap_or_default();
                block.resize(BLOCK_BYTES, 0);
                let read = source.read(&mut block);
                if matches!(read, Ok(0)) {
                    return;
                }
                block.truncate(*read.as_ref().unwrap_or(&0));
                if send_full.send(read.map(|_| block)).is_err() {
                    return;
                }
            }
        });
        consume(&mut Blocks { full, send_spare, current: Cursor::default() });
    });
}

struct Blocks {
    full: Receiver<io::Result<Vec<u8>>>,
    send_spare: Sender<Vec<u8>>,
    current: Cursor<Vec<u8>>,
}

impl Read for Blocks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64 {
            let Ok(block) = self.full.recv() else { return Ok(0) };
            let used = std::mem::replace(&mut self.current, Cursor::new(block?));
            // The other thread has finished if this fails, and needs no more blocks.
            self.send_spare.send(used.into_inner()).ok();
        }
        self.current.read(buffer)
    }
}
