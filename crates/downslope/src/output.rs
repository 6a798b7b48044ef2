//! A file that is replaced all at once, so that a failure leaves it as it was.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// A file that can be written. Making one first finds a bad name before any work.
#[derive(Clone, Debug)]
pub struct OutputFile {
    path: PathBuf,
}

impl OutputFile {
    pub fn new(path: impl AsRef<Path>) -> Result<OutputFile> {
        let path = path.as_ref();
        if path.is_dir() {
            return Err(refusal(path, "it is a folder"));
        }
        // Writing through a link replaces its target, and leaves the link.
        let file = OutputFile { path: path.canonicalize().unwrap_or(path.into()) };
        file.draft().map_err(|error| refusal(path, error.kind()))?;
        Ok(file)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        let write = || -> io::Result<()> {
            let mut draft = self.draft()?;
            draft.write_all(bytes)?;
            if let Ok(old) = self.path.metadata() {
                draft.as_file().set_permissions(old.permissions())?;
                draft.as_file().sync_data()?;
            }
            Ok(draft.persist(&self.path).map(drop)?)
        };
        write().map_err(|error| refusal(&self.path, error.kind()))
    }

    /// An empty file beside this one, with an ordinary file's permissions.
    fn draft(&self) -> io::Result<NamedTempFile> {
        if self.path.metadata().is_ok_and(|old| !old.is_file()) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let folder = self.path.parent().unwrap_or(Path::new(""));
        tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))
    }
}

fn refusal(path: &Path, cause: impl std::fmt::Display) -> Error {
    let cause = match &*cause.to_string() {
        "entity not found" => "its folder does not exist".into(),
        "unsupported" => "it is not an ordinary file".into(),
        other => other.to_string(),
    };
    Error::Input(format!("cannot write `{}`: {cause}", path.display()))
}
