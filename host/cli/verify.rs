//! `hashgrove verify`: checks a proof against a trusted root.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use hashgrove::input::Batch;
use hashgrove::{AuditPath, Consistency, Device, Digest, Error, Proof, Scheme, Verifier};

use crate::files::{is_stdin, label, open, read_whole};
use crate::global::Global;
use crate::indices::{IndexFlags, MAX_INDICES};
use crate::input::{InputFlags, read_batches};
use crate::number::parse_number;
use crate::tree::{SchemeFlags, details, note_unbound_indices};
use crate::verdict;

/// The longest message that `--data` takes, which equals the largest block.
const MAX_MESSAGE_BYTES: usize = 1 << 30;
/// Enough to show that a proof is past its limit of 64 MiB, even in UTF-16.
const MAX_PROOF_BYTES: u64 = 129 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// The proof; `-` is standard input. For rfc6962 it may also be Certificate Transparency's or Rekor's
    proof: PathBuf,
    /// The root that you trust, in hex or base64
    #[arg(long, value_name = "HEX", value_parser = Digest::from_hex_or_base64, allow_hyphen_values = true)]
    root: Digest,
    /// The number of leaves that you trust the tree to have
    #[arg(long, value_name = "N", value_parser = parse_number::<u64>)]
    leaf_count: u64,
    #[command(flatten)]
    rules: SchemeFlags,
    #[command(flatten)]
    indices: IndexFlags,
    /// The digests that the proof must be about, one for each index
    #[arg(long, value_name = "HEX,..", value_delimiter = ',', value_parser = Digest::from_hex_or_base64)]
    leaf: Vec<Digest>,
    /// Their data: the bytes of one message, or with --input or several indices a message for each
    #[arg(long, value_name = "FILE", conflicts_with = "leaf")]
    data: Option<PathBuf>,
    #[command(flatten)]
    input: InputFlags,
    /// For rfc6962: check that the tree extends the one of N leaves and --old-root
    #[arg(long, value_name = "N", value_parser = parse_number::<u64>, requires = "old_root")]
    #[arg(conflicts_with_all = ["index", "index_file", "leaf", "data"])]
    since: Option<u64>,
    /// The root of that older tree
    #[arg(long, value_name = "HEX", value_parser = Digest::from_hex_or_base64, allow_hyphen_values = true)]
    #[arg(requires = "since")]
    old_root: Option<Digest>,
}

pub fn run(args: &Args, global: &Global) -> Result<ExitCode> {
    let scheme = args.rules.scheme()?;
    let verifier = Verifier::new(&scheme, scheme.display_order(args.root), args.leaf_count).context("--root")?;
    let mut details = details(&scheme, &args.root.to_string(), args.leaf_count);
    let outcome = match args.since.zip(args.old_root) {
        Some((old_count, old_root)) => {
            (details["old_leaf_count"], details["old_root"]) = (old_count.into(), old_root.to_string().into());
            let proof = Consistency::read_json(open(&args.proof)?).with_context(|| label(&args.proof))?;
            let text = format!("OK: the tree of {} leaves extends the one of {old_count}", args.leaf_count);
            proof.verify(&verifier, old_root, old_count).map(|()| text)
        }
        None => args.verify_leaves(&verifier, &scheme, global)?.map(|proof| {
            note_unbound_indices(&scheme, global);
            let leaves: Vec<_> = proof.leaves().iter().map(|&leaf| scheme.display_order(leaf).to_string()).collect();
            let lines: Vec<_> =
                proof.indices().iter().zip(&leaves).map(|(index, leaf)| format!("{index} {leaf}")).collect();
            (details["indices"], details["leaves"]) = (proof.indices().into(), leaves.into());
            lines.join("\n")
        }),
    };
    verdict::report(outcome, details, &args.proof, global)
}

impl Args {
    /// The proof if it holds, or else the verifier's error.
    fn verify_leaves(&self, verifier: &Verifier, scheme: &Scheme, global: &Global) -> Result<Result<Proof, Error>> {
        let from_stdin =
            [is_stdin(&self.proof), self.data.as_deref().is_some_and(is_stdin), self.indices.reads_stdin()];
        ensure!(
            from_stdin.into_iter().filter(|&it| it).count() < 2,
            "only one of the proof, the data and the indices can be standard input"
        );
        let wanted = self.indices.list()?;
        let leaves = match &self.data {
            Some(path) => Some(self.leaves_of_data(path, wanted.len(), scheme, global)?),
            None => (!self.leaf.is_empty()).then(|| self.leaf.iter().map(|&leaf| scheme.display_order(leaf)).collect()),
        };
        let proof = self.read_proof(scheme, leaves.as_deref()).with_context(|| label(&self.proof))?;
        let indices = if wanted.is_empty() { proof.indices() } else { &wanted };
        let outcome = match leaves {
            None => verifier.verify_indices(&proof, indices),
            Some(leaves) if wanted.is_empty() && leaves.len() != indices.len() => {
                Err(Error::Rejected(format!("it is about {} leaves, and {} were given", indices.len(), leaves.len())))
            }
            Some(leaves) => verifier.verify_leaves(&proof, indices, &leaves),
        };
        Ok(outcome.map(|()| proof))
    }

    /// Reads our own format, or a log's audit path, which lacks its leaf.
    fn read_proof(&self, scheme: &Scheme, leaves: Option<&[Digest]>) -> Result<Proof> {
        let mut text = Vec::new();
        open(&self.proof)?.take(MAX_PROOF_BYTES).read_to_end(&mut text)?;
        let error = match Proof::read_json(&text[..]) {
            Ok(proof) => return Ok(proof),
            Err(error) => error,
        };
        match (AuditPath::read_json(&text[..]), leaves) {
            (Ok(_), _) if *scheme != Scheme::RFC6962 => bail!("this is a log's audit path; give --scheme rfc6962"),
            (Ok(path), Some(&[leaf])) => Ok(path.into_proof(self.leaf_count, leaf)),
            (Ok(_), _) => {
                bail!("a log's audit path does not hold its entry; give that one entry with --data or --leaf")
            }
            _ if Consistency::read_json(&text[..]).is_ok() => {
                bail!("this is a consistency proof; give --since and --old-root")
            }
            (Err(other), _) if *scheme == Scheme::RFC6962 => bail!("{error}. Also, {other}"),
            _ => Err(error.into()),
        }
    }

    fn leaves_of_data(&self, path: &Path, index_count: usize, scheme: &Scheme, global: &Global) -> Result<Vec<Digest>> {
        if !self.input.is_given() && index_count <= 1 && *scheme != Scheme::OPENZEPPELIN {
            let leaf = scheme.leaf(&read_whole(path, MAX_MESSAGE_BYTES, "a message")?);
            return Ok(vec![leaf.with_context(|| format!("{}, taken as raw bytes for want of --input", label(path)))?]);
        }
        let (size, mut bytes) = (scheme.hash().digest_len(), Vec::new());
        read_batches(self.input.open(path, scheme, global)?, path, global, |batch| {
            match batch {
                Batch::Messages(messages) => bytes.extend(Device::cpu().commit(scheme, messages)?.level(0)?),
                Batch::Leaves(leaves) => bytes.extend(leaves),
            }
            ensure!(
                bytes.len() <= MAX_INDICES * size,
                "{} is too long; give only the proved leaves' data",
                label(path)
            );
            Ok(())
        })?;
        Ok(bytes.chunks(size).map(Digest::from_bytes).collect::<Result<_, _>>()?)
    }
}
