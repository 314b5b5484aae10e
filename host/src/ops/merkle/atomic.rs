//! Replacing a file atomically.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek};
use std::path::{self, Path, PathBuf};

use tempfile::TempPath;

/// The new contents for a path. The file has no name until it is published, so even a killed process leaves nothing
/// behind.
#[derive(Debug)]
pub struct Draft {
    pub file: File,
    target: PathBuf,
    folder: PathBuf,
}

impl Draft {
    pub fn create(path: &Path) -> io::Result<Self> {
        let target = match fs::metadata(path) {
            // For a symbolic link, replace the file that it points to, and keep the link.
            Ok(old) if old.is_file() => check_writable(path, &old).and_then(|()| fs::canonicalize(path))?,
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            Err(_) if !path.to_string_lossy().ends_with(path::is_separator) => path::absolute(path)?,
            _ => return Err(io::Error::new(ErrorKind::InvalidInput, "it is not a regular file; name one")),
        };
        let folder = target.parent().unwrap_or(&target).to_owned();
        Ok(Self { file: tempfile::tempfile_in(&folder)?, target, folder })
    }

    /// Moves the draft to the target path. It takes the permissions of the file that it replaces.
    pub fn publish(self) -> io::Result<()> {
        // Sync first, so that the draft has a temporary name for as short a time as possible.
        self.file.sync_all()?;
        let name =
            self.name_with(|name| link(&self.file, name)).or_else(|_| self.name_with(|name| self.copy_to(name)))?;
        if let Ok(old) = fs::metadata(&self.target) {
            fs::set_permissions(&name, old.permissions())?;
        }
        name.persist(&self.target)?;
        // The new file is in place whether or not the folder can be synced; not every system allows it.
        let _ = File::open(&self.folder).and_then(|folder| folder.sync_all());
        Ok(())
    }

    /// Calls `create` with an unused name in the target's folder.
    fn name_with(&self, create: impl FnMut(&Path) -> io::Result<()>) -> io::Result<TempPath> {
        Ok(tempfile::Builder::new().prefix(".hashgrove-").make_in(&self.folder, create)?.into_temp_path())
    }

    /// Copies the draft to `name`, for systems where [`link`] fails.
    fn copy_to(&self, name: &Path) -> io::Result<()> {
        let (mut from, mut to) = (&self.file, File::create_new(name)?);
        let copied = from.rewind().and_then(|()| io::copy(&mut from, &mut to)).and_then(|_| to.sync_all());
        copied.or_else(|error| fs::remove_file(name).and(Err(error)))
    }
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

/// Gives a name to a file that was opened with `O_TMPFILE`.
#[cfg(target_os = "linux")]
fn link(file: &File, name: &Path) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, linkat};

    Ok(linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(not(target_os = "linux"))]
fn link(_: &File, _: &Path) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_draft_that_cannot_be_linked_is_copied() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("file");
        // Without `O_TMPFILE`, `tempfile` makes a named file and unlinks it, as here.
        let file = tempfile::NamedTempFile::new_in(&folder)?.into_file();
        let mut draft = Draft { file, ..Draft::create(&path)? };
        assert!(link(&draft.file, &path).is_err());
        draft.file.write_all(b"new")?;
        draft.publish()?;
        assert_eq!(fs::read(&path)?, b"new");
        assert_eq!(fs::read_dir(&folder)?.count(), 1);
        Ok(())
    }
}
