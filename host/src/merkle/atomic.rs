//! A file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// What will replace the file at a path. Until then it has no name, so that not even a process that
/// is killed leaves it behind.
#[derive(Debug)]
pub struct Draft {
    pub file: File,
    target: PathBuf,
    folder: PathBuf,
}

impl Draft {
    pub fn create(path: &Path) -> io::Result<Self> {
        let target = match fs::metadata(path) {
            // A link stays, and the file that it points to is replaced.
            Ok(old) if old.is_file() => fs::canonicalize(path)?,
            Ok(_) => return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file; name one")),
            Err(error) if error.kind() == ErrorKind::NotFound => std::path::absolute(path)?,
            Err(error) => return Err(error),
        };
        let folder = target.parent().unwrap_or(&target).to_owned();
        Ok(Self { file: tempfile::tempfile_in(&folder)?, target, folder })
    }

    /// Puts the draft in the target's place, with the permissions of the file that was there.
    pub fn publish(self) -> io::Result<()> {
        // Syncing first keeps short the time in which the draft has a name of its own.
        self.file.sync_all()?;
        let name = self.name_with(|name| self.copy_to(name))?;
        if let Ok(old) = fs::metadata(&self.target) {
            fs::set_permissions(&name, old.permissions())?;
        }
        name.persist(&self.target)?;
        // The new file is in place whether or not the folder can be synced; not every system allows it.
        let _ = File::open(&self.folder).and_then(|folder| folder.sync_all());
        Ok(())
    }

    /// Has `create` make a file under a fresh name beside the target.
    fn name_with(&self, create: impl FnMut(&Path) -> io::Result<()>) -> io::Result<TempPath> {
        Ok(tempfile::Builder::new().prefix(".hashgrove-").make_in(&self.folder, create)?.into_temp_path())
    }

    fn copy_to(&self, name: &Path) -> io::Result<()> {
        let (mut from, mut to) = (&self.file, File::create_new(name)?);
        let copied = from.rewind().and_then(|()| io::copy(&mut from, &mut to)).and_then(|_| to.sync_all());
        copied.or_else(|error| fs::remove_file(name).and(Err(error)))
    }
}
