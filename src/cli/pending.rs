//! Holds the outputs of a batch until all of them are known, so that a refusal leaves every file as it was.

use std::collections::hash_map::Entry;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use tempfile::SpooledTempFile;

use super::overwrite::{OverwriteGuard, hash_content};
use super::{Failure, Status, files};

/// Beyond this, the outputs wait in an anonymous temporary file.
const MAX_BYTES_IN_MEMORY: usize = 128 << 20;

pub type OutputFiles = Vec<(PathBuf, Vec<u8>)>;

pub struct PendingOutputs {
    spool: SpooledTempFile,
    shaders: Vec<PendingShader>,
}

struct PendingShader {
    name: String,
    input: PathBuf,
    files: Vec<PendingFile>,
}

struct PendingFile {
    path: PathBuf,
    offset: u64,
    length: usize,
    hash: u64,
}

/// Which shader writes each output path. It lasts over the runs of `--watch`.
#[derive(Default)]
pub struct OutputOwners(FxHashMap<PathBuf, Owner>);

struct Owner {
    name: String,
    input: PathBuf,
    hash: u64,
}

fn spool_failure(error: io::Error) -> Failure {
    Status::System.because(format!("cannot hold the outputs in a temporary file: {error}"))
}

impl PendingOutputs {
    pub fn new() -> Self {
        Self { spool: SpooledTempFile::new(MAX_BYTES_IN_MEMORY), shaders: Vec::new() }
    }

    pub fn add_shader(&mut self, name: String, input: &Path, files: OutputFiles) -> Result<(), Failure> {
        let append = |(path, bytes): (PathBuf, Vec<u8>)| {
            let offset = self.spool.stream_position()?;
            self.spool.write_all(&bytes)?;
            Ok(PendingFile { path, offset, length: bytes.len(), hash: hash_content(&bytes) })
        };
        let files = files.into_iter().map(append).collect::<io::Result<_>>().map_err(spool_failure)?;
        self.shaders.push(PendingShader { name, input: input.into(), files });
        Ok(())
    }

    /// A failure for each output that would replace an input, somebody else's file, or a different output.
    pub fn find_conflicts(&mut self, force: bool, owners: &mut OutputOwners) -> Vec<Failure> {
        self.shaders.sort_by(|a, b| a.name.cmp(&b.name));
        // Owners from an earlier run of `--watch` lapse when their input is translated again or removed.
        owners.0.retain(|_, owner| {
            self.shaders.binary_search_by(|shader| shader.name.cmp(&owner.name)).is_err() && owner.input.exists()
        });
        let (guard, mut conflicts) = (OverwriteGuard::new(force), Vec::new());
        for PendingShader { name, input, files } in &self.shaders {
            for &PendingFile { ref path, hash, .. } in files {
                match owners.0.entry(normalise_case(path)) {
                    Entry::Vacant(entry) => {
                        entry.insert(Owner { name: name.clone(), input: input.clone(), hash });
                        conflicts.extend(guard.check_output(path, Some(hash)).err());
                    }
                    Entry::Occupied(owner) if owner.get().hash == hash => {}
                    Entry::Occupied(owner) => conflicts.push(Status::Usage.because(if owner.get().name == *name {
                        format!("{name} has two passes that both write {}; rename or remove one", path.display())
                    } else {
                        let (other, path) = (&owner.get().name, path.display());
                        format!(
                            "{name} and {other} both write {path}; rename one, or translate it to another directory"
                        )
                    })),
                }
            }
        }
        conflicts
    }

    /// Returns a failure for each shader whose files could not be written.
    pub fn write_all(mut self) -> Vec<Failure> {
        let mut read_back = |PendingFile { path, offset, length, .. }| {
            let mut bytes = vec![0; length];
            self.spool.seek(SeekFrom::Start(offset))?;
            self.spool.read_exact(&mut bytes).map(|()| (path, bytes))
        };
        let write = |shader: PendingShader| {
            let files = shader.files.into_iter().map(&mut read_back).collect::<io::Result<OutputFiles>>();
            files.map_err(spool_failure).and_then(files::write_all).err()
        };
        self.shaders.into_iter().filter_map(write).collect()
    }
}

/// The default file systems of Windows and macOS ignore case.
fn normalise_case(path: &Path) -> PathBuf {
    if cfg!(any(windows, target_os = "macos")) { path.to_string_lossy().to_lowercase().into() } else { path.into() }
}
