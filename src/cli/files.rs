//! File reads confined to the project directory, and atomic file writes.

use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::{fs, io::Read};

use super::{CliError, ExitStatus, overwrite};

/// Far larger than any shader, because a project file may also embed media.
const MAX_FILE_SIZE: u64 = 256 << 20;

pub fn create_io_error(path: &Path, error: io::Error) -> CliError {
    ExitStatus::System.with_message(format!("{}: {error}", path.display()))
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, CliError> {
    overwrite::record_input(path);
    read_from(fs::File::open(path).map_err(|error| create_io_error(path, error))?, path)
}

pub fn read_from(reader: impl Read, name: &Path) -> Result<Vec<u8>, CliError> {
    let mut bytes = Vec::new();
    if reader.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes).map_err(|error| create_io_error(name, error))? as u64
        > MAX_FILE_SIZE
    {
        return Err(ExitStatus::BadInput.with_message(format!(
            "{} is larger than {} MB",
            name.display(),
            MAX_FILE_SIZE >> 20
        )));
    }
    Ok(bytes)
}

pub fn read_text(path: &Path) -> Result<String, CliError> {
    decode_text(&read_bytes(path)?, path)
}

pub fn decode_text(bytes: &[u8], path: &Path) -> Result<String, CliError> {
    crate::project::decode_text(bytes)
        .map_err(|error| ExitStatus::BadInput.with_message(format!("{}: {error}", path.display())))
}

/// The directory of a possibly untrusted project. The project can refer only to files inside it.
pub struct ProjectDirectory(Option<PathBuf>);

impl ProjectDirectory {
    /// For standard input and links, which cannot refer to files.
    pub const NONE: Self = Self(None);

    pub fn from_file(file: &Path) -> Self {
        Self::from_path(get_parent_directory(file))
    }

    pub fn from_path(directory: impl AsRef<Path>) -> Self {
        Self(Some(directory.as_ref().into()))
    }

    pub fn path(&self) -> Option<&Path> {
        self.0.as_deref()
    }

    /// Returns the canonical path of the file `name`, or `None` if it does not exist.
    pub fn find_file(&self, name: &str) -> Result<Option<PathBuf>, CliError> {
        let create_outside_error = || {
            ExitStatus::BadInput.with_message(format!("`{name}` is outside the project directory, so it is not read"))
        };
        // Checks the path lexically first, so that the result does not reveal which files exist elsewhere.
        let relative = PathBuf::from(name.replace('\\', "/"));
        if !relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(create_outside_error());
        }
        let Some(directory) = &self.0 else { return Ok(None) };
        let directory = directory.canonicalize().map_err(|error| create_io_error(directory, error))?;
        match directory.join(relative).canonicalize() {
            // A symbolic link can point outside the directory.
            Ok(canonical) if !canonical.starts_with(&directory) => Err(create_outside_error()),
            Ok(canonical) => Ok(canonical.is_file().then_some(canonical)),
            Err(_) => Ok(None),
        }
    }

    pub fn require_file(&self, name: &str) -> Result<PathBuf, CliError> {
        self.find_file(name)?
            .ok_or_else(|| ExitStatus::BadInput.with_message(format!("the project directory has no file `{name}`")))
    }
}

pub fn get_parent_directory(file: &Path) -> &Path {
    file.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes every file to a temporary file in its destination directory, and only then replaces the destinations. Each
/// path must have passed `OverwriteGuard::check_output`.
pub fn write_all(files: impl IntoIterator<Item = (PathBuf, Vec<u8>)>) -> Result<(), CliError> {
    let stage = |path: &Path, bytes: &[u8]| {
        fs::create_dir_all(get_parent_directory(path))?;
        // Uses the default permissions, because a regular temporary file is readable only by its owner.
        let mut staged =
            tempfile::Builder::new().make_in(get_parent_directory(path), |path| fs::File::create_new(path))?;
        staged.write_all(bytes)?;
        Ok(staged.into_temp_path())
    };
    let staged = files
        .into_iter()
        .map(|(path, bytes)| Ok((stage(&path, &bytes).map_err(|error| create_io_error(&path, error))?, path)));
    for (staged, path) in staged.collect::<Result<Vec<_>, CliError>>()? {
        staged.persist(&path).map_err(|error| create_io_error(&path, error.error))?;
    }
    Ok(())
}
