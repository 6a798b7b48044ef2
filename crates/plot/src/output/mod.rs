//! The kinds of file, and writing one safely.

mod animation;
mod raster;
mod svg;
mod terminal;

use std::path::Path;

use downslope::{Error, OutputFile, Result};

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
    file: OutputFile,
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
            _ => {
                return Err(Error::Input(format!(
                    "cannot write a plot to `{}`: its name must end in .svg, .png, .gif or .html",
                    path.display()
                )));
            }
        };
        Ok(PlotFile { file: OutputFile::new(path)?, format })
    }

    pub fn path(&self) -> &Path {
        self.file.path()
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
        self.file.write(&bytes)
    }
}

impl Figure {
    /// Writes an SVG, PNG, GIF or HTML file, as the name's extension says.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        PlotFile::new(path)?.write(self)
    }
}
