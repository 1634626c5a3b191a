//! A file read through a memory map, one window at a time so that a large one never fills memory.

use std::fs::File;
use std::io::{self, BufRead, Read};

use memmap2::{Mmap, MmapOptions};

const WINDOW_BYTES: u64 = 2 << 20;

pub struct Mapped {
    file: File,
    window: Option<Mmap>,
    /// Where in the file the window ends.
    window_end: u64,
    consumed: usize,
}

impl Mapped {
    pub fn new(file: File) -> Mapped {
        Mapped { file, window: None, window_end: 0, consumed: 0 }
    }

    #[allow(unsafe_code)]
    fn map_next_window(&mut self) -> io::Result<()> {
        (self.window, self.consumed) = (None, 0);
        // The length is asked anew for each window, so a file that has shrunk just ends early.
        let length = self.file.metadata()?.len().saturating_sub(self.window_end).min(WINDOW_BYTES);
        if length > 0 {
            // SAFETY: only compressed files are mapped, which are appended to or replaced, not edited in place.
            self.window =
                Some(unsafe { MmapOptions::new().offset(self.window_end).len(length as usize).map(&self.file)? });
            self.window_end += length;
        }
        Ok(())
    }

    fn unread(&self) -> &[u8] {
        self.window.as_deref().map_or(&[], |window| &window[self.consumed..])
    }
}

impl BufRead for Mapped {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.unread().is_empty() {
            self.map_next_window()?;
        }
        Ok(self.unread())
    }

    fn consume(&mut self, amount: usize) {
        self.consumed += amount;
    }
}

impl Read for Mapped {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(buffer)?;
        self.consume(amount);
        Ok(amount)
    }
}
