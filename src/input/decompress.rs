//! Gzip and zstd streams of any number of members.
//!
//! The crates' own readers drop the output of a read that meets damage and stop there for good. This one hands over
//! every byte before the damage, reports it once as an error, and carries on at the next member.

use std::io::{self, BufRead, Read};

use flate2::{Decompress, FlushDecompress, Status};
use memchr::memmem;
use zstd::stream::raw::{DParameter, Decoder, Operation};

use super::fault::Fault;
use crate::session::ProblemKind;

/// How far back the search for the next member starts. A cut member reads on into the next one before it fails.
const LOOKBACK_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    pub fn of(head: &[u8]) -> Option<Compression> {
        match head {
            [0x1f, 0x8b, ..] => Some(Compression::Gzip),
            // The second pattern is a skippable frame, which parallel compressors write first.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Compression::Zstd),
            _ => None,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Compression::Gzip => "gzip",
            Compression::Zstd => "zstd",
        }
    }

    fn magic(self) -> &'static [u8] {
        match self {
            Compression::Gzip => &[0x1f, 0x8b, 0x08],
            Compression::Zstd => &[0x28, 0xb5, 0x2f, 0xfd],
        }
    }
}

/// The decoder of one member.
enum Member {
    Gzip(Decompress),
    Zstd { decoder: Decoder<'static>, wanted: usize },
}

struct Step {
    read: usize,
    written: usize,
    /// Whether the member is complete, or why it is damaged.
    outcome: Result<bool, String>,
}

impl Member {
    fn new(compression: Compression) -> io::Result<Member> {
        Ok(match compression {
            Compression::Gzip => Member::Gzip(Decompress::new_gzip(15)),
            Compression::Zstd => {
                let mut decoder = Decoder::new()?;
                decoder.set_parameter(DParameter::WindowLogMax(usize::BITS.min(32) - 1))?;
                Member::Zstd { decoder, wanted: 1 }
            }
        })
    }

    fn step(&mut self, input: &[u8], output: &mut [u8]) -> Step {
        match self {
            Member::Gzip(inflater) => {
                let read = inflater.total_in();
                let written = inflater.total_out();
                let status = inflater.decompress(input, output, FlushDecompress::None);
                Step {
                    read: (inflater.total_in() - read) as usize,
                    written: (inflater.total_out() - written) as usize,
                    outcome: status.map(|status| status == Status::StreamEnd).map_err(|error| match error.message() {
                        Some("incorrect data check" | "incorrect length check") => "bad checksum".to_owned(),
                        message => message.unwrap_or("invalid data").to_owned(),
                    }),
                }
            }
            // A call that fails does not report what it wrote, so each call gets only the one block that the decoder
            // asks for.
            Member::Zstd { decoder, wanted } => {
                match decoder.run_on_buffers(&input[..input.len().min(*wanted)], output) {
                    Ok(status) => {
                        *wanted = if status.bytes_written == output.len() { 1 } else { status.remaining };
                        Step {
                            read: status.bytes_read,
                            written: status.bytes_written,
                            outcome: Ok(status.remaining == 0),
                        }
                    }
                    Err(error) => Step { read: 0, written: 0, outcome: Err(error.to_string().to_lowercase()) },
                }
            }
        }
    }
}

pub struct Decompressor<R> {
    input: R,
    compression: Compression,
    member: Option<Member>,
    /// How far into the input's buffer decoding has got. The buffer is consumed only when it is used up, so that the
    /// search for a member can look back in it.
    offset: usize,
    /// The first place in the input's buffer where another member could start.
    search_from: usize,
    /// The current member does not start with the magic bytes of its compression.
    is_stray: bool,
    /// Damage was met, and no member has given output since.
    is_searching: bool,
    fault: Option<Fault>,
}

impl<R: BufRead> Decompressor<R> {
    pub fn new(input: R, compression: Compression) -> Self {
        let is_stray = false;
        let is_searching = false;
        Decompressor {
            input,
            compression,
            member: None,
            offset: 0,
            search_from: 0,
            is_stray,
            is_searching,
            fault: None,
        }
    }

    pub fn input(&self) -> &R {
        &self.input
    }

    /// Gives up the current member. `cause` is `None` if the input just ended.
    fn fail(&mut self, cause: Option<String>) {
        let name = self.compression.name();
        let fault = match cause {
            _ if self.is_stray => {
                Fault::in_stream(ProblemKind::Corrupt, format!("bytes after the end of the {name} stream were ignored"))
            }
            Some(cause) => Fault::in_stream(ProblemKind::Corrupt, format!("{name} stream is corrupt ({cause})")),
            None => Fault {
                open_frame: self.compression == Compression::Zstd,
                ..Fault::in_stream(ProblemKind::Truncated, format!("{name} stream ends early"))
            },
        };
        // Chance look-alikes of a member's start are part of the damage that was already reported.
        self.fault = (!self.is_searching).then_some(fault);
        self.offset = self.search_from.max(self.offset.saturating_sub(LOOKBACK_BYTES));
        (self.member, self.is_searching) = (None, true);
    }
}

impl<R: BufRead> Read for Decompressor<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        while !output.is_empty() {
            if let Some(fault) = self.fault.take() {
                return Err(io::Error::other(fault));
            }
            let buffer = self.input.fill_buf()?;
            let at_end = buffer.is_empty();
            let unread = buffer.get(self.offset..).unwrap_or_default();
            let Some(member) = &mut self.member else {
                let magic = self.compression.magic();
                let start =
                    if self.is_searching { memmem::find(unread, magic) } else { (!unread.is_empty()).then_some(0) };
                match start {
                    Some(start) => {
                        self.is_stray = unread.len() >= 4 && Compression::of(&unread[start..]).is_none();
                        self.offset += start;
                        self.search_from = self.offset + 1;
                        self.member = Some(Member::new(self.compression)?);
                    }
                    None if at_end => break,
                    None => {
                        let length = buffer.len();
                        self.input.consume(length);
                        (self.offset, self.search_from) = (0, 0);
                    }
                }
                continue;
            };
            let step = member.step(unread, output);
            let length = buffer.len();
            self.offset += step.read;
            self.is_searching &= step.written == 0;
            match step.outcome {
                Ok(true) => self.member = None,
                Err(cause) => self.fail(Some(cause)),
                Ok(false) if step.read > 0 || step.written > 0 => {}
                Ok(false) if at_end => self.fail(None),
                Ok(false) if self.offset < length => self.fail(Some("no progress".to_owned())),
                Ok(false) => {
                    self.input.consume(length);
                    (self.offset, self.search_from) = (0, 0);
                }
            }
            if step.written > 0 {
                return Ok(step.written);
            }
        }
        Ok(0)
    }
}
