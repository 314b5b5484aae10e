//! `hashgrove hash --check`: checks files against a list of their digests.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use hashgrove::input::{Checksum, Checksums, Listed};
use hashgrove::{Error, Hash, Hasher};
use serde_json::{Value, json};

use crate::files::{digest_file, is_stdin, label, open};
use crate::global::Global;
use crate::keying::{Keying, is_blake2b};
use crate::output::{ERROR, FAILED, print, print_json};
use crate::stderr::{complain, fall_silent};
use crate::text::printable;

/// After this many malformed lines, give up: the file is not a list of checksums.
const MAX_BAD_LINES: usize = 10;
/// The shortest digest that a list may choose. A shorter one could match by chance.
const MIN_LISTED_BYTES: usize = 16;
/// The lengths of the digests that published lists have side by side, from MD5's to SHA-512's.
const USUAL_LENGTHS: [usize; 6] = [16, 20, 28, 32, 48, 64];
const SIGNED_TEXT: &str = "check the text that gpg --decrypt or signify -Ve gives";

pub struct Rules<'a> {
    /// The hash, if a flag named it.
    pub hash: Option<&'a Hash>,
    pub keying: &'a Keying,
    pub ignore_missing: bool,
    pub strict: bool,
    pub status: bool,
}

/// What to do with a line.
enum Plan {
    Check(Checksum, Hasher),
    /// It has a digest of this file, but by another hash. That is no fault if another line checks the file.
    Defer(PathBuf, String),
    Ignore,
}

#[derive(Default)]
struct Tally {
    matched: u64,
    differing: u64,
    unreadable: u64,
    bad_lines: usize,
    /// Whether `--ignore-missing` left a list with nothing to check.
    has_unchecked_list: bool,
    has_signature: bool,
    /// Whether a file was checked with BLAKE3 only because nothing named its hash.
    has_assumed_hash: bool,
    /// The files, for `--json`.
    entries: Vec<Value>,
}

pub fn run(lists: &[PathBuf], rules: &Rules, global: &Global) -> Result<ExitCode> {
    if rules.status {
        fall_silent();
    }
    let mut tally = Tally::default();
    for list in lists {
        tally.check_list(list, rules, global)?;
    }
    let Tally { matched, differing, unreadable, .. } = tally;
    let code = match tally.bad_lines {
        _ if differing + unreadable > 0 || tally.has_unchecked_list => FAILED,
        1.. => ERROR,
        0 => 0,
    };
    if global.json && !rules.status {
        let mut result = json!({"ok": code == 0, "files": tally.entries});
        if tally.has_signature {
            result["signature"] = "not checked".into();
        }
        print_json(&result)?;
    }
    if differing > 0 {
        let may_be_other_hash = matched == 0 && tally.has_assumed_hash;
        let hint = if may_be_other_hash { "; if the list is not of blake3, give --hash" } else { "" };
        complain(format_args!("{differing} of {} files did NOT match{hint}", matched + differing + unreadable));
    }
    Ok(code.into())
}

impl Tally {
    fn check_list(&mut self, list: &Path, rules: &Rules, global: &Global) -> Result<()> {
        let mut checksums = Checksums::new(open(list)?);
        let name = label(list);
        let earlier_bad_lines = self.bad_lines;
        let mut checked = HashSet::new();
        let mut deferred = Vec::new();
        let mut ignored = 0;
        let mut line_count = 0;
        while let Some(entry) = checksums.next_listed() {
            let plan = match entry {
                Err(error @ Error::Io(_)) => return Err(error).context(name),
                Err(error) => Err(error.into()),
                Ok((line, listed)) => {
                    rules.plan(listed, list).map(|plan| (line, plan)).with_context(|| format!("line {line}"))
                }
            };
            line_count += 1;
            match plan {
                Ok((_, Plan::Check(checksum, ..))) if rules.skips(path_of(checksum.name())) => {}
                Ok((_, Plan::Check(checksum, hasher))) => {
                    self.check_file(&checksum, hasher, rules, global)?;
                    checked.insert(path_of(checksum.name()).to_owned());
                }
                Ok((line, Plan::Defer(path, reason))) => deferred.push((line, path, reason)),
                Ok((_, Plan::Ignore)) => ignored += 1,
                Err(error) => self.reject_line(error.context(name.clone()))?,
            }
        }
        ensure!(line_count > ignored, "{name}: there are no `HEX  NAME` lines to check");
        let mut others = 0;
        for (line, path, reason) in deferred.into_iter().filter(|(_, path, _)| !rules.skips(path)) {
            match checked.contains(&path) && !rules.strict {
                true => others += 1,
                false => self.reject_line(anyhow!("{name}: line {line}: {reason}"))?,
            }
        }
        if checked.is_empty() && self.bad_lines == earlier_bad_lines {
            complain(format_args!("{name}: none of the listed files exists, so nothing was checked"));
            self.has_unchecked_list = true;
        }
        if checksums.is_signed() {
            self.has_signature = true;
            let unchecked = format!("{name}: the list is signed, but its signature was not checked");
            match rules.strict {
                true => self.reject_line(anyhow!("{unchecked}, which --strict refuses; {SIGNED_TEXT}"))?,
                false => global.note(format_args!("{unchecked}; {SIGNED_TEXT}")),
            }
        }
        if ignored > 0 {
            global.note(format_args!("{name}: lines of prose in the signed part were skipped: {ignored}"));
        }
        if others > 0 {
            global.note(format_args!("{name}: digests of the checked files by other hashes were skipped: {others}"));
        }
        Ok(())
    }

    fn reject_line(&mut self, error: anyhow::Error) -> Result<()> {
        self.bad_lines += 1;
        if self.bad_lines == MAX_BAD_LINES {
            return Err(error.context("giving up"));
        }
        complain(format_args!("{error:#}"));
        Ok(())
    }

    fn check_file(&mut self, checksum: &Checksum, hasher: Hasher, rules: &Rules, global: &Global) -> Result<()> {
        let path = path_of(checksum.name());
        self.has_assumed_hash |= rules.hash.is_none() && checksum.hash().is_none();
        let (count, verdict) = match digest_file(path, hasher, checksum.digest().len(), global) {
            Ok((digest, _)) if digest == checksum.digest() => (&mut self.matched, "OK"),
            Ok(_) => (&mut self.differing, "FAILED"),
            // A device error is not a verdict on this file, so it ends the command.
            Err(error) if error.downcast_ref().is_some_and(|error| !matches!(error, Error::Io(_))) => {
                return Err(error);
            }
            Err(error) => {
                complain(format_args!("{error:#}"));
                (&mut self.unreadable, "FAILED open or read")
            }
        };
        *count += 1;
        if global.json {
            self.entries.push(json!({"name": path.to_string_lossy(), "ok": verdict == "OK", "verdict": verdict}));
        } else if !(rules.status || global.quiet && verdict == "OK") {
            print(printable(checksum.to_verdict_line(verdict)))?;
        }
        Ok(())
    }
}

impl Rules<'_> {
    fn skips(&self, path: &Path) -> bool {
        self.ignore_missing && !is_stdin(path) && path.try_exists().is_ok_and(|exists| !exists)
    }

    fn plan(&self, listed: Listed, list: &Path) -> Result<Plan> {
        let defer = |name: &[u8], reason| Ok(Plan::Defer(path_of(name).into(), reason));
        let checksum = match listed {
            Listed::Checksum(checksum) => checksum,
            Listed::OtherHash { tag, name, .. } => return defer(&name, format!("there is no hash called {tag}")),
            _ => {
                ensure!(!self.strict, "it is no checksum line, which --strict refuses");
                return Ok(Plan::Ignore);
            }
        };
        ensure!(
            !(is_stdin(list) && is_stdin(path_of(checksum.name()))),
            "standard input is the list; put that in a file"
        );
        // Under `--ignore-missing`, a stray space would otherwise let a damaged file pass as a missing one.
        let has_stray_space = |name: &[u8]| !path_of(name).exists() && path_of(name.trim_ascii()).exists();
        ensure!(
            !has_stray_space(checksum.name()),
            "the name {} has a space that the file's name lacks; remove it",
            label(path_of(checksum.name()))
        );
        // Whoever can edit a keyed list must not be able to choose an easier hash or length.
        let is_keyed = self.keying.is_keyed();
        let hash = match (self.hash.or(is_keyed.then_some(&Hash::BLAKE3)), checksum.hash()) {
            (Some(flag), Some(tag)) if flag != tag && !(is_blake2b(flag) && is_blake2b(tag)) => {
                let remedy = if is_keyed { "with a key, --hash names the hash" } else { "leave --hash out" };
                return defer(checksum.name(), format!("the line is for {tag}, not {flag}; {remedy}"));
            }
            (flag, tag) => flag.or(tag).cloned().unwrap_or(Hash::BLAKE3),
        };
        // As in `b2sum`, a line may choose the length of BLAKE2b, which is a parameter of that hash.
        let found = checksum.digest().len();
        let is_chosen = hash == Hash::BLAKE2B_512 && self.keying.is_plain() && found >= MIN_LISTED_BYTES;
        let len = if is_chosen { found } else { self.keying.output_len(&hash) };
        if found != len {
            let reason = format!("the digest has {found} bytes, but {hash} gives {len}; check --hash and --length");
            ensure!(USUAL_LENGTHS.contains(&found) && (checksum.hash().is_none() || is_blake2b(&hash)), reason);
            return defer(checksum.name(), reason);
        }
        let hasher = self.keying.hasher(&hash, len)?;
        Ok(Plan::Check(checksum, hasher))
    }
}

fn path_of(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name))
}
