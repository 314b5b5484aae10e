//! The check on each path that the command will write, made before the work starts so that no file or work is lost.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::files::{is_stdin, label};

/// How many of a file's first bytes [`FileKind::recognises`] is given.
const HEAD_BYTES: u64 = 4096;

/// A kind of file that the command writes.
#[derive(Clone, Copy)]
pub struct FileKind {
    /// With its article, as in `a saved tree`.
    pub name: &'static str,
    /// Whether a file that begins with these bytes is of this kind.
    pub recognises: fn(&[u8]) -> bool,
}

/// The files that one run writes.
pub struct Destinations {
    force: bool,
    /// The files that not even `--force` replaces, each with its role.
    taken: Vec<(Place, String)>,
}

/// What tells one file from another, by whatever name each is reached.
#[derive(PartialEq)]
enum Place {
    Existing { device: u64, inode: u64 },
    New(PathBuf),
}

impl Destinations {
    /// `input` is the file that the run reads. With `force`, a file of another kind may be replaced.
    pub fn new(input: Option<&Path>, force: bool) -> Self {
        let input = input.map(|path| if is_stdin(path) { Path::new("/dev/stdin") } else { path });
        let in_use = [
            (input, "the input"),
            (Some(Path::new("/dev/stdout")), "standard output"),
            (Some(Path::new("/dev/stderr")), "standard error"),
        ];
        let place = |(path, role): (Option<&Path>, &str)| Some((Place::of(&fs::metadata(path?).ok()?), role.into()));
        Self { force, taken: in_use.into_iter().filter_map(place).collect() }
    }

    /// Checks that a file of `kind` can be written to the `path` that `flag` gave. Returns the path to rename the
    /// finished file to, which has every link followed.
    pub fn claim(&mut self, flag: &str, path: &Path, kind: FileKind) -> Result<PathBuf> {
        ensure!(!is_stdin(path), "{flag} cannot write to standard output; give it the name of a file");
        let (target, place) = self.check(path, kind).with_context(|| format!("{flag} cannot write {}", label(path)))?;
        self.taken.push((place, format!("the file of {flag}, and outputs need a file each")));
        Ok(target)
    }

    fn check(&self, path: &Path, kind: FileKind) -> Result<(PathBuf, Place)> {
        let old = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            old => Some(old?),
        };
        ensure!(old.as_ref().is_none_or(Metadata::is_file), "it is not a regular file; name one");
        let target = resolve(path)?;
        let place = old.as_ref().map_or_else(|| Place::New(target.clone()), Place::of);
        if let Some((_, role)) = self.taken.iter().find(|(taken, _)| *taken == place) {
            bail!("that would replace {role}; choose another name");
        }
        if let Some(old) = old {
            self.check_replaceable(&target, &old, kind)?;
        }
        tempfile::tempfile_in(folder_of(&target)).context("no file can be made in its folder")?;
        Ok((target, place))
    }

    fn check_replaceable(&self, path: &Path, old: &Metadata, kind: FileKind) -> Result<()> {
        ensure!(!old.permissions().readonly(), "it is read-only; make it writable, or choose another name");
        // Renaming needs no permission on the file that it replaces, so the file is opened for writing here.
        let mut head = Vec::new();
        File::options().read(true).write(true).open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
        ensure!(
            self.force || head.is_empty() || (kind.recognises)(&head),
            "it exists, and is not {}; choose another name, or replace it with --force",
            kind.name
        );
        Ok(())
    }
}

impl Place {
    fn of(file: &Metadata) -> Self {
        Self::Existing { device: file.dev(), inode: file.ino() }
    }
}

/// Makes the folder that `path` names or links to, unless it exists.
pub fn create_folder(path: &Path) -> io::Result<()> {
    // This fails for a loop of links.
    path.try_exists()?;
    fs::create_dir_all(follow_links(&path.components().collect::<PathBuf>())?)
}

/// Where `path` leads, if its last part is a link. The caller has ruled out a loop of links.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    while let Ok(target) = fs::read_link(&path) {
        path = folder_of(&path).join(target);
    }
    Ok(path)
}

/// As [`fs::canonicalize`], but the file need not exist.
fn resolve(path: &Path) -> Result<PathBuf> {
    let path = follow_links(path)?;
    // `file_name` passes over a final `/` or `/.`, which make the path a folder's.
    let name = path.file_name().filter(|name| path.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes()));
    let name = name.context("it names a folder; name a file")?;
    Ok(fs::canonicalize(folder_of(&path)).context("its folder cannot be opened")?.join(name))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
