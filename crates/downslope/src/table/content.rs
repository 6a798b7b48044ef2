//! The bytes of a file. A large one stays on disk, and is read a window at a time.

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::{Deref, Range};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::{MAX_LINE_BYTES, Memory};

/// Files up to this size are read at once.
const SMALL: u64 = 1 << 18;

/// A stream is copied this many bytes at a time.
const STEP: usize = 1 << 18;

/// What the first bytes say that a file is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Text,
    Gzip,
    Workbook,
    Parquet,
}

impl Format {
    fn of(bytes: &[u8]) -> Self {
        match bytes {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => Self::Workbook,
            // A column may be called PAR1, but no control character follows it then.
            [b'P', b'A', b'R', b'1', 0x15 | 0x19, ..] => Self::Parquet,
            _ => Self::Text,
        }
    }
}

#[derive(Debug)]
pub enum Content {
    Memory(Vec<u8>),
    Disk { file: File, len: usize },
}

impl Content {
    pub fn open(path: &Path, memory: Memory) -> io::Result<Self> {
        let file = File::open(path)?;
        match file.metadata()?.len() {
            ..=SMALL => Self::copy(file, memory),
            len => Ok(Self::Disk { file, len: len.try_into().map_err(io::Error::other)? }),
        }
    }

    /// All of a stream: in memory while it takes a small share of that, or else in a temporary file.
    /// Stops early in an endless line, which the text reader then refuses with its place.
    pub fn copy(mut reader: impl Read, mut memory: Memory) -> io::Result<Self> {
        let (mut bytes, mut spool) = (Vec::with_capacity(1 << 13), None);
        let (mut len, mut line, mut format) = (0, 0, None);
        loop {
            let read = reader.by_ref().take(STEP as u64).read_to_end(&mut bytes)?;
            let is_text = *format.get_or_insert_with(|| Format::of(&bytes)) == Format::Text;
            let unbroken = memchr::memrchr2(b'\n', b'\r', &bytes[bytes.len() - read..]).is_none();
            (len, line) = (len + read, if unbroken && is_text { line + read } else { 0 });
            if spool.is_none() && len > STEP && !memory.allows(8 * len) {
                spool = Some(Spool::new()?);
            }
            if let Some(spool) = &mut spool {
                spool.write(&bytes)?;
                bytes.clear();
            }
            if read < STEP || line >= 2 * MAX_LINE_BYTES {
                return Ok(
                    spool.map_or(Self::Memory(bytes), |Spool(file)| Self::Disk { file, len })
                );
            }
        }
    }

    /// The content without any gzip, and its format.
    pub fn unpacked(self, memory: Memory) -> io::Result<(Self, Format)> {
        let format = |content: &Self| {
            content.window(0..content.len().min(8), &mut Vec::new()).map(Format::of)
        };
        let content = match format(&self)? {
            Format::Gzip => {
                let unpacked = Self::copy(MultiGzDecoder::new(Cursor(&self, 0)), memory);
                unpacked.map_err(|error| match error.kind() {
                    io::ErrorKind::Other => error,
                    _ => {
                        io::Error::other(format!("the gzip data is damaged or cut short ({error})"))
                    }
                })?
            }
            format => return Ok((self, format)),
        };
        format(&content).map(|format| (content, format))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Memory(bytes) => bytes.len(),
            Self::Disk { len, .. } => *len,
        }
    }

    /// The bytes in `range`. Reusing `buffer` keeps them in cache and spares page faults.
    pub fn window<'b>(
        &'b self,
        range: Range<usize>,
        buffer: &'b mut Vec<u8>,
    ) -> io::Result<&'b [u8]> {
        match self {
            Self::Memory(bytes) => Ok(&bytes[range]),
            Self::Disk { file, .. } => {
                buffer.resize(range.len(), 0);
                read_at(file, buffer, range.start as u64)?;
                Ok(buffer)
            }
        }
    }

    /// The same text in UTF-8, which it is known to be up to `from`.
    pub fn decoded(&self, from: usize, memory: Memory) -> io::Result<Self> {
        // Detection is slow, so it sees only a stretch around the first byte that is not UTF-8.
        let (valid, mut buffer) = (self.valid_up_to(from)?, Vec::new());
        let stretch = valid.saturating_sub(1 << 10)..self.len().min(valid + (1 << 14));
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(self.window(stretch.clone(), &mut buffer)?, stretch.end == self.len());
        // A table has few letters to go by. Hinting at a Western origin keeps a lone `µs` from
        // being taken for Chinese. A byte-order mark overrides the guess.
        let guess = detector.guess(Some(b"uk"), Utf8Detection::Allow);
        let marked = Encoding::for_bom(self.window(0..self.len().min(3), &mut buffer)?);
        let rest = DecodeReaderBytesBuilder::new()
            .encoding(Some(marked.map_or(guess, |(encoding, _)| encoding)))
            .build(Cursor(self, from));
        Self::copy(Cursor(self, 0).take(from as u64).chain(rest), memory)
    }

    fn valid_up_to(&self, mut at: usize) -> io::Result<usize> {
        let mut buffer = Vec::new();
        loop {
            let bytes = self.window(at..self.len().min(at + STEP), &mut buffer)?;
            match Encoding::utf8_valid_up_to(bytes) {
                0 => return Ok(at),
                valid => at += valid,
            }
        }
    }
}

/// Reads a content from an offset on. Threads may each have one.
pub struct Cursor<C>(pub C, pub usize);

impl<C: Deref<Target = Content>> Read for Cursor<C> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(content, at) = self;
        let count = buffer.len().min(content.len().saturating_sub(*at));
        match &**content {
            _ if count == 0 => {}
            Content::Memory(bytes) => buffer[..count].copy_from_slice(&bytes[*at..][..count]),
            Content::Disk { file, .. } => read_at(file, &mut buffer[..count], *at as u64)?,
        }
        *at += count;
        Ok(count)
    }
}

/// A temporary file with no name, which the system removes however the process ends.
#[derive(Debug)]
pub struct Spool(pub File);

impl Spool {
    pub fn new() -> io::Result<Self> {
        tempfile::tempfile().map(Self).map_err(Self::failure)
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(bytes).map_err(Self::failure)
    }

    fn failure(error: io::Error) -> io::Error {
        io::Error::other(format!(
            "a temporary file in {} cannot be written: {error}; set TMPDIR to a folder with room",
            tempfile::env::temp_dir().display()
        ))
    }
}

#[cfg(unix)]
pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(not(unix))]
pub fn read_at(mut file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    static CURSOR: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = CURSOR.lock();
    io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
    file.read_exact(buffer)
}
