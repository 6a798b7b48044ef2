//! The bytes of a file. A large one stays on disk, and is read a window at a time.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use flate2::read::MultiGzDecoder;

use super::MAX_LINE_BYTES;

/// Files up to this size are read at once.
const SMALL: u64 = 1 << 18;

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
    pub fn open(path: &Path) -> io::Result<(Self, Format)> {
        let mut file = File::open(path)?;
        let size = file.metadata()?.len();
        let mut start = Vec::with_capacity(size.min(SMALL) as usize + 1);
        file.by_ref().take(if size > SMALL { 8 } else { SMALL }).read_to_end(&mut start)?;
        if size > SMALL && Format::of(&start) == Format::Text {
            let len = size.try_into().map_err(io::Error::other)?;
            return Ok((Self::Disk { file, len }, Format::Text));
        }
        Self::finish(start, file)
    }

    /// Reads to the end of a stream that began with `bytes`, and unpacks gzip.
    pub fn finish(bytes: Vec<u8>, mut rest: impl Read) -> io::Result<(Self, Format)> {
        let mut bytes = slurp(bytes, &mut rest)?;
        if Format::of(&bytes) == Format::Gzip {
            bytes = slurp(Vec::new(), &mut MultiGzDecoder::new(&bytes[..])).map_err(|error| {
                io::Error::other(format!("the gzip data is damaged or cut short ({error})"))
            })?;
        }
        let format = Format::of(&bytes);
        Ok((Self::Memory(bytes), format))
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

    /// The same text in UTF-8.
    pub fn decoded(&self) -> io::Result<Self> {
        let mut buffer = Vec::new();
        let bytes = self.window(0..self.len(), &mut buffer)?;
        // Detection is slow, so it sees only a stretch around the first byte that is not UTF-8.
        let valid = Encoding::utf8_valid_up_to(bytes);
        let stretch = valid.saturating_sub(1 << 10)..bytes.len().min(valid + (1 << 14));
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&bytes[stretch.clone()], stretch.end == bytes.len());
        // A table has few letters to go by. Hinting at a Western origin keeps a lone `µs` from
        // being taken for Chinese. A byte-order mark overrides the guess.
        let (text, ..) = detector.guess(Some(b"uk"), Utf8Detection::Allow).decode(bytes);
        Ok(Self::Memory(text.into_owned().into_bytes()))
    }
}

/// Stops early in an endless line, which the text reader then refuses with its place.
fn slurp(mut bytes: Vec<u8>, reader: &mut dyn Read) -> io::Result<Vec<u8>> {
    let step = 2 * MAX_LINE_BYTES;
    while reader.take(step as u64).read_to_end(&mut bytes)? == step {
        let endless = memchr::memrchr2(b'\n', b'\r', &bytes[bytes.len() - step..]).is_none();
        if endless && Format::of(&bytes) == Format::Text {
            break;
        }
    }
    Ok(bytes)
}

#[cfg(unix)]
fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(not(unix))]
fn read_at(mut file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    static CURSOR: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = CURSOR.lock();
    io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
    file.read_exact(buffer)
}
