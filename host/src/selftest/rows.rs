//! Checks of batches, in every layout.

use hashgrove_kernels::hash::blake3::CHUNK_BYTES;

use super::checker::{Checker, noise, refused_index, spoil};
use super::field::edge_words;
use super::trees::every_node;
use crate::{Data, Device, Encoding, Field, Hash, Hasher, Messages, Result, Rows};

const ENCODINGS: [Encoding; 3] = [Encoding::Canonical, Encoding::Montgomery, Encoding::Unreduced];

pub fn check(checker: &mut Checker, hash: &Hash) -> Result<()> {
    check_fixed(checker, hash)?;
    check_ragged(checker, hash)?;
    for field in
        hash.field().map_or(checker.quick_or_full(&Field::ALL[..1], &Field::ALL[..2]).to_vec(), |field| vec![field])
    {
        check_matrices(checker, hash, field)?;
    }
    match hash.field() {
        Some(field) => check_elements(checker, hash, field),
        None => check_prefixes(checker, hash),
    }
}

/// The bytes that one compression absorbs. For a field hash, a nominal 64.
pub fn block_len(hash: &Hash) -> usize {
    hash.routines().bytes.as_ref().map_or(64, |routines| routines.block_bytes)
}

/// The size of one byte or field element. A message's length is a multiple of it.
fn unit_len(hash: &Hash) -> usize {
    hash.field().map_or(1, Field::element_len)
}

fn digests<'a>(device: &Device, hash: &Hash, messages: impl Into<Messages<'a>>) -> Result<Vec<u8>> {
    device.hash_batch(hash, messages)?.to_bytes()
}

fn check_fixed(checker: &mut Checker, hash: &Hash) -> Result<()> {
    let block = block_len(hash);
    let unit = unit_len(hash);
    let mut lens = vec![64, block + unit, 256];
    if checker.quick_or_full(false, true) {
        // SHA-2's length field takes 8 or 16 bytes, after one of padding.
        lens.extend([block - 17, block - 16, block - 9, block - 8, block - 1].map(|len| len / unit * unit));
        lens.extend([unit, 32, block, 2 * block - unit, 2 * block, 2 * hash.digest_len(), 1024, 1024 + unit, 4096]);
    }
    lens.sort_unstable();
    lens.dedup();
    let threads = hash.routines().tuning.wide_threads as usize;
    let count = checker.quick_or_full(33, 2 * threads + 1);
    let mut shapes: Vec<_> = lens.into_iter().map(|len| (count, len)).collect();
    shapes.extend(checker.quick_or_full(vec![(threads + 1, 32)], vec![(1, 64), (threads, 64), (100_001, 64)]));
    for (count, len) in shapes {
        let input = noise(hash.field(), count * len);
        checker.compare_placed(format!("{count} messages of {len} bytes"), &input, |device, data| {
            digests(device, hash, Messages::fixed(data, len))
        })?;
    }
    let input = noise(hash.field(), 9 * 256 + 200);
    checker.compare_placed("blocks of 256 bytes, the last short", &input, |device, data| {
        digests(device, hash, Messages::blocks(data, 256))
    })?;
    [0, 200].into_iter().try_for_each(|len| {
        checker.compare_placed(format!("{len} bytes of each 256"), &input, |device, data| {
            digests(device, hash, Messages::strided(data, 10, len, 256))
        })
    })
}

/// The offsets of messages of these lengths, and bytes for them.
fn ragged(hash: &Hash, lens: impl IntoIterator<Item = usize>) -> (Vec<u64>, Vec<u8>) {
    let mut offsets = vec![0];
    let mut end = 0;
    for len in lens {
        end += len;
        offsets.push(end as u64);
    }
    (offsets, noise(hash.field(), end))
}

/// Checks every length up to a few blocks. Packing the messages together also covers every alignment.
fn check_ragged(checker: &mut Checker, hash: &Hash) -> Result<()> {
    let longest = checker.quick_or_full(1, 4) * block_len(hash) + unit_len(hash);
    let mut lens: Vec<_> = (0..=longest).step_by(unit_len(hash)).chain([0]).collect();
    if *hash == Hash::BLAKE3 {
        let chunk_counts = checker.quick_or_full(&[1, 2, 5][..], &[1, 2, 3, 4, 5, 7, 8, 9, 31, 32, 33, 1023, 1024]);
        lens.extend(chunk_counts.iter().flat_map(|chunks| around((chunks * CHUNK_BYTES) as usize)));
    }
    let (offsets, input) = ragged(hash, lens);
    checker.compare_placed("messages of every length", &input, |device, data| {
        digests(device, hash, Messages::ragged(data, &offsets))
    })
}

/// A boundary and its neighbours.
pub fn around(size: usize) -> [usize; 3] {
    [size.saturating_sub(1), size, size + 1]
}

/// The words of a matrix in `encoding`: edge cases first, then random words. They are reduced unless the encoding is
/// `Unreduced`.
fn matrix_words(field: Field, encoding: Encoding, count: usize) -> Vec<u8> {
    let size = field.element_len();
    let is_reduced = encoding != Encoding::Unreduced;
    let mut bytes = noise(is_reduced.then_some(field), count * size);
    let edges = edge_words(field).into_iter().filter(|&word| !is_reduced || word < field.modulus());
    bytes.chunks_mut(size).zip(edges).for_each(|(slot, word)| slot.copy_from_slice(&word.to_le_bytes()[..size]));
    bytes
}

/// A matrix with `gap` elements of padding after each row or column. `data` has `(height + gap) * (width + gap)`
/// elements.
fn matrix(field: Field, data: Data, is_by_column: bool, [height, width, gap]: [usize; 3]) -> Rows {
    match is_by_column {
        true => Rows::column_major(field, data, height, width).stride(height + gap),
        false => Rows::row_major(field, data, height, width).stride(width + gap),
    }
}

fn check_matrices(checker: &mut Checker, hash: &Hash, field: Field) -> Result<()> {
    let shapes = checker.quick_or_full(&[[33, 19, 1]][..], &[[131, 19, 3], [256, 32, 0]]);
    let encodings = checker.quick_or_full(&ENCODINGS[..2], &ENCODINGS);
    for (&shape @ [height, width, gap], &encoding) in shapes.iter().flat_map(|s| encodings.iter().map(move |e| (s, e)))
    {
        let input = matrix_words(field, encoding, (height + gap) * (width + gap));
        for (is_by_column, order) in [(false, "row"), (true, "column")] {
            let what = format!("{height} by {width} {field} elements, {order}-major, {encoding:?}");
            checker.compare_placed(what, &input, |device, data| {
                digests(device, hash, matrix(field, data, is_by_column, shape).encoding(encoding))
            })?;
        }
    }
    let input = noise(Some(field), 38 * 12 * field.element_len());
    checker.compare_placed(format!("{field} rows in partitions"), &input, |device, data| {
        digests(device, hash, matrix(field, data, true, [37, 11, 0]).partitioned(4))
    })?;
    checker.compare_placed(format!("{field} matrices of mixed heights"), &input, |device, data| {
        let shapes = [(false, [37, 5, 1]), (true, [37, 9, 0]), (true, [19, 3, 2]), (false, [3, 17, 0])];
        every_node(&device.commit_matrices(hash, &shapes.map(|(order, shape)| matrix(field, data, order, shape)))?)
    })
}

/// Checks the `pack` kernel, which copies the rows of matrices with different layouts into one message each.
pub fn check_pack(checker: &mut Checker) -> Result<()> {
    let height = checker.quick_or_full(35, 1031);
    for (field, encoding) in Field::ALL.into_iter().flat_map(|field| ENCODINGS.map(|encoding| (field, encoding))) {
        let input = matrix_words(field, encoding, (height + 1) * 8);
        checker.compare_placed(format!("packing {encoding:?} {field} rows"), &input, |device, data| {
            let parts = [(true, 7), (false, 1), (false, 6)]
                .map(|(order, width)| matrix(field, data, order, [height, width, 1]).encoding(encoding));
            device.commit_matrices(Hash::BLAKE3, &parts)?.level(0)
        })?;
    }
    Ok(())
}

/// Checks long messages, which are gathered into bands on the device. At full scope each band is filled several times
/// while kernels are running, which shows a copy that does not wait for its turn.
pub fn check_bands(checker: &mut Checker) -> Result<()> {
    const PAST_A_PIECE: usize = (2 << 20) + 1;
    const WIDTH: usize = 4099;
    let hash = &Hash::SHA1;
    let field = Field::BabyBear;
    let height = checker.quick_or_full(5, 12_001);
    let (offsets, input) = ragged(hash, [3, PAST_A_PIECE, 0].into_iter().chain((0..height).map(|i| i * 7 % WIDTH)));
    checker.compare("ragged messages, one longer than an upload's piece", |device| {
        digests(device, hash, Messages::ragged(&input, &offsets))
    })?;
    let input = noise(Some(field), (height + 1) * (WIDTH + 1) * field.element_len());
    for (is_by_column, order) in [(false, "row"), (true, "column")] {
        checker.compare(format!("{height} rows of {WIDTH} elements, {order}-major"), |device| {
            digests(
                device,
                hash,
                matrix(field, (&input).into(), is_by_column, [height, WIDTH, usize::from(is_by_column)]),
            )
        })?;
    }
    let height = height * 40;
    checker.compare_placed(format!("two matrices of {height} rows, joined"), &input, |device, data| {
        let parts = [(true, 41), (false, 20)].map(|(order, width)| matrix(field, data, order, [height, width, 1]));
        device.commit_matrices(hash, &parts)?.level(0)
    })
}

/// The checks for field hashes only: elements out of range, and custom round constants for Poseidon2.
fn check_elements(checker: &mut Checker, hash: &Hash, field: Field) -> Result<()> {
    let mut input = noise(Some(field), 150 * 72);
    let count = hash.routines().permutation.as_ref().map_or(0, |permutation| permutation.constant_count);
    if count > 0 {
        let constants: Vec<_> = (1..=count as u64).map(|i| field.modulus() - i * i).collect();
        let custom = hash.with_round_constants(&constants)?;
        checker.compare("other round constants", |device| {
            every_node(&device.commit(&custom, Messages::fixed(&input, 72))?)
        })?;
    }
    spoil(field, &mut input, 131 * 72 + 64);
    spoil(field, &mut input, 140 * 72);
    checker.compare_placed("the first message with an element out of range", &input, |device, data| {
        refused_index(device.hash_batch(hash, Messages::fixed(data, 72)))
    })
}

/// The hash's keyed modes and other digest lengths, each with a description.
pub fn keyed_hashers(hash: &Hash) -> Result<Vec<(&'static str, Hasher)>> {
    Ok(match hash {
        _ if *hash == Hash::BLAKE3 => vec![
            ("keyed", Hasher::blake3_keyed(&noise(None, 32))?),
            ("deriving a key", Hasher::blake3_derive_key("hashgrove selftest")),
        ],
        _ if *hash == Hash::BLAKE2B_256 => vec![("keyed", Hasher::blake2b(32, b"k")?)],
        _ if *hash == Hash::BLAKE2B_512 => vec![
            ("of 1 byte", Hasher::blake2b(1, b"")?),
            ("of 63 bytes with a key of 64", Hasher::blake2b(63, &noise(None, 64))?),
        ],
        _ => Vec::new(),
    })
}

fn check_prefixes(checker: &mut Checker, hash: &Hash) -> Result<()> {
    let block = block_len(hash);
    let mut hashers: Vec<_> =
        keyed_hashers(hash)?.into_iter().map(|(name, hasher)| (name.to_owned(), hasher)).collect();
    for len in checker.quick_or_full(vec![block + 3], vec![1, block - 1, block, block + 3, 1024, 3 * 1024 + 5]) {
        let mut hasher = Hasher::new(hash)?;
        hasher.update(&noise(None, len));
        hashers.push((format!("after a prefix of {len} bytes"), hasher));
    }
    let (offsets, input) = ragged(hash, (0..=block + 1).chain([1024, 2049]));
    for (name, hasher) in hashers {
        // The second batch has no empty message, so the host can compress a full last block of the prefix first.
        checker.compare_placed(format!("messages of every length, {name}"), &input, |device, data| {
            let finish = |messages| device.finish_batch(&hasher, messages)?.to_bytes();
            Ok([finish(Messages::ragged(data, &offsets))?, finish(Messages::strided(data, 9, 64, 64))?].concat())
        })?;
    }
    Ok(())
}
