//! `hashgrove verify`: checks a proof against a trusted root.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use hashgrove::input::{Batch, Kind};
use hashgrove::{AbiRow, Claim, Consistency, Digest, Error, Messages, Proof, Scheme, Verifier};
use serde_json::{Value, json};

use crate::files::{is_stdin, label, open, read_whole};
use crate::global::Global;
use crate::indices::IndexFlags;
use crate::input::{InputFlags, read_batches};
use crate::number::parse_number;
use crate::proof_file::ProofFile;
use crate::text::printable;
use crate::tree::{SchemeFlags, details};
use crate::verdict;

/// The longest message that `--data` takes, which equals the largest block.
const MAX_MESSAGE_BYTES: usize = 1 << 30;

#[derive(clap::Args)]
pub struct Args {
    /// The proof; `-` is standard input. For rfc6962 it may also be Certificate Transparency's or Rekor's
    proof: PathBuf,
    /// The root that you trust, in hex or base64
    #[arg(long, value_name = "HEX", value_parser = Digest::from_hex_or_base64, allow_hyphen_values = true)]
    root: Digest,
    /// The number of leaves that you trust the tree to have; every scheme but sealed needs it
    #[arg(long, value_name = "N", value_parser = parse_number::<u64>)]
    leaf_count: Option<u64>,
    #[command(flatten)]
    rules: SchemeFlags,
    #[command(flatten)]
    indices: IndexFlags,
    /// The digests that the proof must be about, one for each index
    #[arg(long, value_name = "HEX,..", value_delimiter = ',', value_parser = Digest::from_hex_or_base64)]
    leaf: Vec<Digest>,
    /// Their data: the bytes of one message, or with --input or several leaves a message for each
    #[arg(long, value_name = "FILE", conflicts_with = "leaf")]
    data: Option<PathBuf>,
    /// The length that you trust each message to have, in elements or bytes; unless the root is sealed, a hash with no
    /// padding needs it
    #[arg(long, value_name = "N", value_parser = parse_number::<u64>, requires = "data")]
    width: Option<u64>,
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

/// A proof that holds.
struct Proved {
    proof: Proof,
    /// The values of an airdrop's line, which are the proof's leaf.
    row: Option<AbiRow>,
    /// Whether the proof's leaves were hashed from messages.
    has_data: bool,
}

pub fn run(args: &Args, global: &Global) -> Result<ExitCode> {
    ensure!(
        args.data.is_some() || !args.input.is_given(),
        "--input, --encoding and the other flags of an input describe the file of --data; give --data, or leave them out"
    );
    let scheme = args.rules.scheme()?;
    let verifier = args.verifier(&scheme).context("cannot check against this --root")?;
    let mut details = details(&scheme, &args.root.to_string(), args.leaf_count);
    let outcome = match args.since.zip(args.old_root) {
        Some((old_count, old_root)) => {
            details["old_leaf_count"] = old_count.into();
            details["old_root"] = old_root.to_string().into();
            let proof = Consistency::read_json(open(&args.proof)?).with_context(|| label(&args.proof))?;
            let text = format!("OK: the tree of {} leaves extends the one of {old_count}", details["leaf_count"]);
            proof.verify(&verifier, old_root, old_count).map(|()| text)
        }
        None => {
            let outcome = args.verify_leaves(&verifier, &scheme, global)?;
            outcome.map(|proved| proved.describe(&scheme, &mut details, global))
        }
    };
    verdict::report(outcome, details, &args.proof, global)
}

impl Args {
    fn verifier(&self, scheme: &Scheme) -> Result<Verifier, Error> {
        let root = scheme.display_order(self.root);
        let verifier = match self.leaf_count {
            Some(count) => Verifier::new(scheme, root, count),
            None => Verifier::from_root(scheme, root),
        }?;
        Ok(self.width.into_iter().fold(verifier, Verifier::with_width))
    }

    /// What was proved, or else the verifier's error.
    fn verify_leaves(&self, verifier: &Verifier, scheme: &Scheme, global: &Global) -> Result<Result<Proved, Error>> {
        let from_stdin =
            [is_stdin(&self.proof), self.data.as_deref().is_some_and(is_stdin), self.indices.reads_stdin()];
        ensure!(
            from_stdin.into_iter().filter(|&it| it).count() < 2,
            "only one of the proof, the data and the indices can be standard input"
        );
        let mut claim = verifier.claim();
        let indices = self.indices.list()?;
        if !indices.is_empty() {
            claim.set_indices(&indices)?;
        }
        let file = ProofFile::read(&self.proof, scheme)?;
        if let ProofFile::Own(proof, _) = &file
            && let Some(error) = self.missing_scheme(proof, scheme)
        {
            return Ok(Err(error));
        }
        if let Some(path) = &self.data {
            let count = if indices.is_empty() { file.opened_count() } else { indices.len() };
            self.push_data(&mut claim, path, count, scheme, global)?;
        }
        for &leaf in &self.leaf {
            claim.push_digests(&[scheme.display_order(leaf)]);
        }
        let (proof, row) = match (file, self.leaf_count, claim.leaves()) {
            (ProofFile::Own(proof, row), ..) => (proof, row),
            (ProofFile::Log(path), Some(count), &[leaf]) => (path.into_proof(count, leaf), None),
            _ => bail!("a log's audit path does not hold its entry; give that one entry with --data or --leaf"),
        };
        let outcome =
            claim.verify(&proof).and_then(|()| row.iter().try_for_each(|row| verify_row(verifier, &proof, row)));
        Ok(outcome.map(|()| Proved { has_data: claim.has_data() || row.is_some(), proof, row }))
    }

    /// The rejection of a proof under another scheme than the default, which says what to add. The proof cannot choose
    /// the scheme, since a sealed root is also the plain root of other data.
    fn missing_scheme(&self, proof: &Proof, scheme: &Scheme) -> Option<Error> {
        let other = Scheme::named(proof.scheme_name(), None).ok()?;
        (!self.rules.names_scheme() && other.name() != scheme.name()).then(|| {
            Error::Rejected(format!(
                "its scheme is {other}, not {scheme}; if the root that you trust is of such a tree, add --scheme {other} \
                 and its --leaf-count"
            ))
        })
    }

    /// Adds the data of `count` leaves to the claim.
    fn push_data(&self, claim: &mut Claim, path: &Path, count: usize, scheme: &Scheme, global: &Global) -> Result<()> {
        if !self.input.is_given() && count <= 1 && *scheme != Scheme::OPENZEPPELIN {
            let bytes = read_whole(path, MAX_MESSAGE_BYTES, "a message")?;
            let pushed = match scheme.takes_messages() {
                true => claim.push(Messages::ragged(&bytes, &[0, bytes.len() as u64])),
                false => scheme.leaf(&bytes).map(|chunk| claim.push_digests(&[chunk])),
            };
            return pushed.with_context(|| format!("{}, taken as raw bytes for want of --input", label(path)));
        }
        let too_long = || format!("{} is too long; give only the proved leaves' data", label(path));
        let reader = self.input.open(path, scheme, global)?;
        ensure!(reader.count().is_none_or(|held| held <= count as u64), too_long());
        // Even a file with no message makes a claim about the leaves.
        claim.push_digests(&[]);
        read_batches(reader, path, global, |batch| {
            ensure!(claim.leaves().len() <= count, too_long());
            match batch {
                Batch::Messages(messages) => Ok(claim.push(messages)?),
                Batch::Leaves(leaves) => Ok(claim.push_leaves(leaves)?),
            }
        })?;
        Ok(())
    }
}

/// Checks that the values of an airdrop's line are the data of its proof.
fn verify_row(verifier: &Verifier, proof: &Proof, row: &AbiRow) -> Result<(), Error> {
    let encoded = row.types().join(",").parse().and_then(|types| Kind::Abi(types).encode_row(row.values()));
    let message = encoded.map_err(|error| Error::Malformed(format!("its `values` cannot be read: {error}")))?;
    let mut claim = verifier.claim();
    claim.push(Messages::fixed(&message, message.len()))?;
    claim.verify(proof).map_err(|_| Error::Rejected("its `values` are not the row of its leaf".into()))
}

impl Proved {
    /// The text to print. The same facts go into `details`, and they are only those that the proof shows.
    fn describe(self, scheme: &Scheme, details: &mut Value, global: &Global) -> String {
        let Self { proof, row, has_data } = self;
        let leaves: Vec<_> = proof.leaves().iter().map(|&leaf| scheme.display_order(leaf).to_string()).collect();
        details["leaf_count"] = proof.leaf_count().into();
        details[if has_data || scheme.binds_indices() { "leaves" } else { "nodes" }] = json!(leaves);
        if has_data && *scheme == Scheme::BITCOIN {
            global.note("a txid does not cover a transaction's witness, so no witness was checked");
            details["witness_checked"] = false.into();
        }
        if !has_data && !scheme.binds_leaves() {
            global.note(format_args!(
                "the paths lead to the root, but under {} anyone can find a path for some digest; to prove a row, give --data",
                scheme.hash()
            ));
        }
        let lines: Vec<_> = if scheme.binds_indices() {
            details["indices"] = proof.indices().into();
            proof.indices().iter().zip(leaves).map(|(index, leaf)| format!("{index} {leaf}")).collect()
        } else if let Some(row) = row {
            details["types"] = row.types().into();
            details["values"] = serde_json::from_str(row.values()).unwrap_or_default();
            vec![printable(format!("{} ({}) {}", leaves[0], row.types().join(","), details["values"]))]
        } else if has_data {
            leaves
        } else {
            leaves.iter().map(|node| format!("{node} is a node of the tree, which may be no leaf")).collect()
        };
        lines.join("\n")
    }
}
