//! The kinds of file, and writing one safely.

mod animation;
mod raster;
mod svg;
mod terminal;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use downslope::{Error, Result};
use tempfile::NamedTempFile;

use crate::figure::Figure;
pub use terminal::Terminal;

/// How many milliseconds a frame is shown. A few steps go slowly, and the ends are held.
fn pause(frame: usize, last: usize) -> usize {
    match frame {
        _ if frame == last => 2500,
        0 => 700,
        _ => (5000 / last).clamp(60, 600),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    Svg,
    Png,
    Gif,
    Html,
}

/// A file that a figure can be written to. Making one first finds a bad name before any work.
#[derive(Clone, Debug)]
pub struct PlotFile {
    path: PathBuf,
    format: Format,
}

impl PlotFile {
    pub fn new(path: impl AsRef<Path>) -> Result<PlotFile> {
        let path = path.as_ref();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let format = match extension.to_str() {
            Some("svg") => Format::Svg,
            Some("png") => Format::Png,
            Some("gif") => Format::Gif,
            Some("html" | "htm") => Format::Html,
            _ => return Err(refusal(path, "its name must end in .svg, .png, .gif or .html")),
        };
        if path.is_dir() {
            return Err(refusal(path, "it is a folder"));
        }
        // Writing through a link replaces its target, and leaves the link.
        let file = PlotFile { path: path.canonicalize().unwrap_or(path.into()), format };
        file.draft().map_err(|error| refusal(path, error.kind()))?;
        Ok(file)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the file shows every frame, and not only the last.
    pub fn is_animated(&self) -> bool {
        matches!(self.format, Format::Gif | Format::Html)
    }

    /// Replaces the file all at once, so that a failure leaves it as it was.
    pub fn write(&self, figure: &Figure) -> Result<()> {
        let drawing = figure.drawing();
        let bytes = match self.format {
            Format::Svg => drawing.svg().into_bytes(),
            Format::Png => drawing.png(),
            Format::Gif => drawing.gif(),
            Format::Html => drawing.html().into_bytes(),
        };
        let write = || -> io::Result<()> {
            let mut draft = self.draft()?;
            draft.write_all(&bytes)?;
            if let Ok(old) = self.path.metadata() {
                draft.as_file().set_permissions(old.permissions())?;
            }
            Ok(draft.persist(&self.path).map(drop)?)
        };
        write().map_err(|error| refusal(&self.path, error.kind()))
    }

    /// An empty file beside this one, with an ordinary file's permissions.
    fn draft(&self) -> io::Result<NamedTempFile> {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))
    }
}

fn refusal(path: &Path, cause: impl std::fmt::Display) -> Error {
    let cause = cause.to_string().replace("entity not found", "its folder does not exist");
    Error::Input(format!("cannot write a plot to `{}`: {cause}", path.display()))
}

impl Figure {
    /// Writes an SVG, PNG, GIF or HTML file, as the name's extension says.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        PlotFile::new(path)?.write(self)
    }
}
