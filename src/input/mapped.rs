//! A compressed file read through a memory map, one window at a time so that a large one never fills memory.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, Read};

use memmap2::{Mmap, MmapOptions};

use super::bus_error;
use super::decompress::{Compression, Decompressor};
use super::fault::Fault;
use crate::session::ProblemKind;

const WINDOW_BYTES: u64 = 2 << 20;

/// The content of a compressed file. It ends with a fault if the file is cut or overwritten meanwhile.
///
/// One thread must do all the reading.
pub struct MappedContent {
    /// `None` once the file has changed.
    decompressor: Option<Decompressor<Mapped>>,
    when_opened: Metadata,
}

impl MappedContent {
    pub fn new(file: File, compression: Compression) -> io::Result<MappedContent> {
        let when_opened = file.metadata()?;
        Ok(MappedContent { decompressor: Some(Decompressor::new(Mapped::new(file), compression)), when_opened })
    }
}

impl Read for MappedContent {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(decompressor) = &mut self.decompressor else { return Ok(0) };
        let read = decompressor.read(buffer);
        if bus_error::take_failure() || is_due_to_change(&read, &decompressor.input().file, &self.when_opened) {
            self.decompressor = None;
            let fault = Fault::in_stream(ProblemKind::Changed, "was cut or overwritten while it was being read");
            return Err(io::Error::other(fault));
        }
        read
    }
}

/// Whether a read met the end, or damage, because the file is no longer what it was. Growing is no such change.
fn is_due_to_change(read: &io::Result<usize>, file: &File, when_opened: &Metadata) -> bool {
    let fault = match read {
        Ok(1..) => return false,
        Ok(0) => None,
        Err(error) => error.get_ref().and_then(|cause| cause.downcast_ref::<Fault>()),
    };
    let Ok(now) = file.metadata() else { return false };
    let is_damaged = fault.is_some_and(|fault| !fault.open_frame);
    now.len() < when_opened.len() || (is_damaged && now.modified().ok() != when_opened.modified().ok())
}

struct Mapped {
    file: File,
    window: Option<Mmap>,
    /// Where in the file the window ends.
    window_end: u64,
    consumed: usize,
}

impl Mapped {
    fn new(file: File) -> Mapped {
        Mapped { file, window: None, window_end: 0, consumed: 0 }
    }

    #[allow(unsafe_code)]
    fn map_next_window(&mut self) -> io::Result<()> {
        bus_error::watch(&[]);
        self.window = None;
        self.consumed = 0;
        // The length is asked anew for each window, so a file that has shrunk just ends early.
        let length = self.file.metadata()?.len().saturating_sub(self.window_end).min(WINDOW_BYTES);
        if length > 0 {
            // SAFETY: the bytes go only to a decoder, which takes any, and `bus_error` stands in for those that vanish.
            let window = unsafe { MmapOptions::new().offset(self.window_end).len(length as usize).map(&self.file)? };
            bus_error::watch(&window);
            self.window = Some(window);
            self.window_end += length;
        }
        Ok(())
    }

    fn unread(&self) -> &[u8] {
        self.window.as_deref().map_or(&[], |window| &window[self.consumed..])
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        bus_error::watch(&[]);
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

#[cfg(all(test, unix))]
mod tests {
    use std::io::Write;
    use std::os::unix::fs::FileExt;
    use std::time::SystemTime;

    use flate2::write::GzEncoder;

    use super::*;

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    fn noise() -> Vec<u8> {
        let mut random = fastrand::Rng::with_seed(1);
        std::iter::repeat_with(|| random.alphanumeric() as u8).take(400_000).collect()
    }

    /// What is read of a file to which `change` happens after the first read, and the faults.
    fn read_during(change: impl FnOnce(&File)) -> (Vec<u8>, Vec<ProblemKind>) {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&gzip(&noise())).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let mut content = MappedContent::new(file.try_clone().unwrap(), Compression::Gzip).unwrap();
        let mut bytes = vec![0; 1000];
        content.read_exact(&mut bytes).unwrap();
        change(&file);
        let mut faults = Vec::new();
        while let Err(error) = content.read_to_end(&mut bytes) {
            faults.push(Fault::from(error).kind);
        }
        (bytes, faults)
    }

    #[test]
    fn a_file_that_is_cut_under_its_map_ends_with_a_fault_and_gives_no_false_bytes() {
        for length in [0, 128 << 10] {
            let (bytes, faults) = read_during(|file| file.set_len(length).unwrap());
            assert_eq!(faults, [ProblemKind::Changed]);
            assert!(noise().starts_with(&bytes));
        }
    }

    #[test]
    fn a_file_that_is_overwritten_under_its_map_ends_with_a_fault() {
        let (_, faults) = read_during(|file| file.write_all_at(&[0xff; 500_000], 0).unwrap());
        assert_eq!(faults, [ProblemKind::Changed]);
    }

    #[test]
    fn a_file_that_grows_under_its_map_is_read_to_its_new_end() {
        let (bytes, faults) = read_during(|mut file| file.write_all(&gzip(b"more")).unwrap());
        assert_eq!(faults, []);
        assert!(bytes == [noise(), b"more".to_vec()].concat());
    }
}
