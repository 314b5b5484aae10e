//! Replacing a file atomically.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Error;

/// The new contents for a path, in a hidden file beside it. Dropping a draft removes that file.
#[derive(Debug)]
pub struct Draft {
    pub file: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    pub fn create(path: &Path) -> io::Result<Self> {
        match fs::metadata(path) {
            Ok(old) if old.is_file() => check_writable(path, &old)?,
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            Err(_) if !path.to_string_lossy().ends_with(path::is_separator) => {}
            _ => return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file; name one")),
        }
        // A symbolic link stays, and the file that it names is written, even if there is none yet. A circle of links
        // has failed above.
        let mut target = path::absolute(path)?;
        while let Ok(next) = fs::read_link(&target) {
            target = folder_of(&target).join(next);
        }
        let mut options = tempfile::Builder::new();
        // A new file gets what the umask allows, and not the private mode of a temporary file.
        #[cfg(unix)]
        options.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let file = options.prefix(".hashgrove-").tempfile_in(folder_of(&target))?;
        if let Ok(old) = fs::metadata(&target) {
            file.as_file().set_permissions(old.permissions())?;
        }
        Ok(Self { file, target })
    }

    /// Moves the draft to the target path.
    pub fn publish(self) -> io::Result<()> {
        self.file.as_file().sync_all()?;
        self.file.persist(&self.target)?;
        // The new file is in place whether or not the folder can be synced; not every system allows it.
        let _ = File::open(folder_of(&self.target)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// Renaming needs no permission on the file that it replaces, so ask for that permission here.
fn check_writable(path: &Path, file: &fs::Metadata) -> io::Result<()> {
    if file.permissions().readonly() {
        return Err(io::Error::new(
            ErrorKind::PermissionDenied,
            "it is read-only; make it writable, or choose another name",
        ));
    }
    File::options().write(true).open(path).map(drop)
}

/// Returns a function that adds the action and the path to an I/O error.
pub fn failed(action: &str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| io::Error::new(error.kind(), format!("cannot {action} {path:?}: {error}")).into()
}
