//! `hashgrove hash`: the digests of whole files.

use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use hashgrove::Hash;
use hashgrove::input::Checksum;
use serde_json::json;

use crate::check;
use crate::files::digest_file;
use crate::global::Global;
use crate::keying::Keying;
use crate::output::{self, ClosedPipe, ERROR, print_json};
use crate::stderr::complain;
use crate::text::printable;

#[derive(clap::Args)]
pub struct Args {
    /// The files to hash, or with --check the lists to check; `-` is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// Any byte hash but plonky3-keccak [default: blake3]
    #[arg(long)]
    hash: Option<Hash>,
    #[command(flatten)]
    keying: Keying,
    /// Read `HEX  NAME` lines, and check the files that they name
    #[arg(long, short)]
    check: bool,
    /// With --check, skip files that do not exist
    #[arg(long, requires = "check")]
    ignore_missing: bool,
    /// With --check, print nothing; the exit code gives the verdict
    #[arg(long, requires = "check")]
    status: bool,
    /// With --check, fail on every line that was not checked: a signature, a signed list's prose, a file's other digests
    #[arg(long, requires = "check")]
    strict: bool,
    /// Print `SHA256 (NAME) = HEX`, which names the hash
    #[arg(long, conflicts_with = "check")]
    tag: bool,
}

pub fn run(args: &Args, global: &Global) -> Result<ExitCode> {
    let hash = args.hash.clone().unwrap_or(Hash::BLAKE3);
    let len = args.keying.output_len(&hash);
    let hasher = args.keying.hasher(&hash, len)?;
    global.device()?;
    if args.check {
        let &Args { ignore_missing, strict, status, .. } = args;
        let rules = check::Rules { hash: args.hash.as_ref(), keying: &args.keying, ignore_missing, strict, status };
        return check::run(&args.files, &rules, global);
    }
    let mut code = ExitCode::SUCCESS;
    let mut entries = Vec::new();
    for path in &args.files {
        match digest_file(path, hasher.clone(), len, global) {
            Ok((digest, size)) if global.json => {
                entries.push(json!({"name": path.to_string_lossy(), "bytes": size, "digest": hex::encode(digest)}));
            }
            Ok((digest, _)) => {
                let checksum = Checksum::new(&digest, path.as_os_str().as_bytes());
                match write_line(if args.tag { checksum.to_tagged_line(&hash) } else { checksum.to_line() }) {
                    Err(error) if error.is::<ClosedPipe>() => break,
                    written => written?,
                }
            }
            Err(error) => {
                complain(format_args!("{error:#}"));
                code = ExitCode::from(ERROR);
            }
        }
    }
    if !entries.is_empty() {
        print_json(&json!({"hash": hash.name(), "files": entries}))?;
    }
    Ok(code)
}

/// A list must have each name's own bytes for other tools to check it, so only a terminal gets more escapes.
fn write_line(line: Vec<u8>) -> Result<()> {
    let mut line = if io::stdout().is_terminal() { printable(line).into() } else { line };
    line.push(b'\n');
    output::write(&line)
}
