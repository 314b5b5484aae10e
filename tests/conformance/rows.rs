//! Matrices in every layout, encoding and partition, alone and of mixed heights.

use hashgrove::{Data, Encoding, Field, Hash, Rows};

use crate::trees::assert_tree;
use crate::{assert_digests, elements, everywhere, field_hashes, models, oracle, values};
use common::{devices, random_elements};

const ENCODINGS: [Encoding; 3] = [Encoding::Canonical, Encoding::Montgomery, Encoding::Unreduced];

/// Canonical rows, and their layout in memory.
struct Matrix {
    field: Field,
    rows: Vec<Vec<u64>>,
    encoding: Encoding,
    is_column_major: bool,
    /// The elements of padding between one row, or column, and the next.
    gap: usize,
}

impl Matrix {
    /// Random elements, with extreme values on the diagonal. The small ones also have an unreduced form.
    fn new(field: Field, height: usize, width: usize) -> Self {
        let extremes = [0, 1, field.modulus() - 1, 0xfff_ffff];
        let row = |i: usize| {
            let mut row = values(field, &random_elements(field, (i + 1000 * height) as u64, width));
            row[i % width] = extremes[i % 4];
            row
        };
        Self { field, rows: (0..height).map(row).collect(), encoding: ENCODINGS[0], is_column_major: false, gap: 0 }
    }

    fn encode(&self, line: impl Iterator<Item = u64>) -> Vec<u8> {
        let p = self.field.modulus();
        let radix = models::radix(self.field);
        let largest = u64::MAX >> (64 - 8 * self.field.element_len());
        let word = |value| match self.encoding {
            Encoding::Montgomery => models::multiply(value, radix, p),
            Encoding::Unreduced => value + (largest - value) / p * p,
            _ => value,
        };
        elements(self.field, line.map(word))
    }

    fn memory(&self) -> Vec<u8> {
        let lines: Vec<_> = match self.is_column_major {
            true => (0..self.rows[0].len()).map(|j| self.encode(self.rows.iter().map(|row| row[j]))).collect(),
            false => self.rows.iter().map(|row| self.encode(row.iter().copied())).collect(),
        };
        lines.join(&vec![0xff; self.gap * self.field.element_len()][..])
    }

    fn over<'a>(&self, memory: Data<'a>) -> Rows<'a> {
        let height = self.rows.len();
        let width = self.rows[0].len();
        let rows = match self.is_column_major {
            true => Rows::column_major(self.field, memory, height, width).stride(height + self.gap),
            false => Rows::row_major(self.field, memory, height, width).stride(width + self.gap),
        };
        rows.encoding(self.encoding)
    }

    fn by_callback(&self) -> Rows<'_> {
        let rows = Rows::from_fn(self.field, self.rows.len(), self.rows[0].len(), |range, out| {
            out.copy_from_slice(&self.encode(self.rows[range].iter().flatten().copied()));
            Ok(())
        });
        rows.encoding(self.encoding)
    }

    fn message(&self, row: usize) -> Vec<u8> {
        elements(self.field, self.rows[row].iter().copied())
    }
}

/// Every field hash with its field, and each kind of byte hash with a field of each size.
fn hashes() -> impl Iterator<Item = (Hash, Field)> {
    field_hashes().chain([
        (Hash::BLAKE3, Field::Goldilocks),
        (Hash::BLAKE3, Field::KoalaBear),
        (Hash::SHA3_256, Field::Goldilocks),
        (Hash::SHA1, Field::BabyBear),
        (Hash::PLONKY3_KECCAK, Field::BabyBear),
    ])
}

/// Hashes the same rows from every layout and encoding, in `partition` columns at a time if that is given.
fn check_layouts(hash: &Hash, mut matrix: Matrix, partition: Option<usize>) {
    let digest = |row: Vec<u8>| match partition {
        Some(columns) => {
            oracle::hash(hash, &oracle::hash_each(hash, row.chunks(columns * matrix.field.element_len())).concat())
        }
        None => oracle::hash(hash, &row),
    };
    let expected: Vec<_> = (0..matrix.rows.len()).map(|row| digest(matrix.message(row))).collect();
    let shape = format!("{hash}, {} by {} in {partition:?}", matrix.rows.len(), matrix.rows[0].len());
    let check = |device: &hashgrove::Device, rows: Rows, case: String| {
        let rows = partition.into_iter().fold(rows, Rows::partitioned);
        assert_digests(device.hash_batch(hash, rows), &expected, &format!("{shape}, {case}"));
    };
    for encoding in ENCODINGS {
        matrix.encoding = encoding;
        for layout in [(false, 0), (false, 3), (true, 0), (true, 1)] {
            (matrix.is_column_major, matrix.gap) = layout;
            everywhere(&matrix.memory(), &[1], |device, memory, place| {
                check(device, matrix.over(memory), format!("{encoding:?}, layout {layout:?} on {place}"));
            });
        }
        for device in devices() {
            check(&device, matrix.by_callback(), format!("{encoding:?}, a callback on {device:?}"));
        }
    }
}

#[test]
fn every_layout_and_encoding() {
    for (hash, field) in hashes() {
        for (height, width) in [(1, 1), (4, 7), (5, 8), (4, 17), (2, 35)] {
            check_layouts(&hash, Matrix::new(field, height, width), None);
        }
    }
}

#[test]
fn rows_of_several_blake3_chunks_and_of_several_blocks_of_threads() {
    for (height, width) in [(3, 128), (3, 129), (2, 700), (259, 5)] {
        check_layouts(&Hash::BLAKE3, Matrix::new(Field::Goldilocks, height, width), None);
    }
}

#[test]
fn partitions_even_uneven_and_wider_than_the_row() {
    for (hash, field) in hashes() {
        for columns in [4, 5, 12, 13] {
            check_layouts(&hash, Matrix::new(field, 2, 12), Some(columns));
        }
    }
}

#[test]
fn a_byte_hash_takes_canonical_words_as_they_lie() {
    let expected = oracle::hash_each(&Hash::SHA256, [&[0xff; 24][..]; 3]);
    everywhere(&[0xff; 72], &[], |device, words, place| {
        for rows in [Rows::row_major(Field::BabyBear, words, 3, 6), Rows::column_major(Field::Goldilocks, words, 3, 3)]
        {
            assert_digests(device.hash_batch(Hash::SHA256, rows), &expected, place);
        }
    });
}

#[test]
fn rows_of_no_columns_are_empty_messages() {
    for hash in [Hash::SHA256, Hash::RP64_256] {
        let expected = vec![oracle::hash(&hash, &[]); 3];
        everywhere(&[], &[], |device, words, place| {
            for layout in [Rows::row_major, Rows::column_major] {
                let rows = layout(Field::Goldilocks, words, 3, 0).encoding(Encoding::Montgomery);
                assert_digests(device.hash_batch(&hash, rows), &expected, &format!("{hash} on {place}"));
            }
        });
    }
}

/// Plonky3's rules, level by level.
fn mixed_levels(hash: &Hash, matrices: &[Matrix]) -> Vec<Vec<Vec<u8>>> {
    let joined = |height: usize, row: usize| {
        let parts: Vec<_> = matrices.iter().filter(|m| m.rows.len() == height).map(|m| m.message(row)).collect();
        (!parts.is_empty()).then(|| oracle::hash(hash, &parts.concat()))
    };
    let tallest = matrices.iter().map(|matrix| matrix.rows.len()).max().unwrap();
    let above = |level: &Vec<Vec<u8>>| {
        let parents = oracle::parents(hash, level, Some(&vec![0; hash.digest_len()]));
        let join = |(i, node): (usize, &Vec<u8>)| {
            joined(parents.len(), i).map_or(node.clone(), |rows| oracle::merge(hash, node, &rows))
        };
        (level.len() > 1).then(|| parents.iter().enumerate().map(join).collect())
    };
    std::iter::successors((0..tallest).map(|row| joined(tallest, row)).collect(), above).collect()
}

#[test]
fn matrices_of_mixed_heights_layouts_and_places() {
    let cases: [&[usize]; 6] = [&[1, 1], &[8, 8, 8], &[2, 8, 1, 8, 4], &[3, 11, 6, 3], &[2, 1], &[5, 1100, 275, 1100]];
    for (hash, field) in hashes() {
        for (case, heights) in cases.into_iter().enumerate().take(if hash == Hash::SHA1 { 6 } else { 5 }) {
            let matrix = |(i, &height): (usize, &usize)| Matrix {
                encoding: ENCODINGS[i * case % 3],
                is_column_major: (i + case) % 3 == 1,
                gap: i % 2,
                ..Matrix::new(field, height, 3 + 2 * i)
            };
            let matrices: Vec<_> = heights.iter().enumerate().map(matrix).collect();
            let levels = mixed_levels(&hash, &matrices);
            let memory = matrices.iter().map(Matrix::memory);
            let memory: Vec<_> = memory.collect();
            for device in devices() {
                let buffers: Vec<_> = memory.iter().map(|bytes| device.upload(bytes).unwrap()).collect();
                // The letters cycle over the matrices, and say where each one is: on the host, in a buffer, or behind a
                // callback.
                for places in ["h", "b", "c", "hbc"] {
                    let rows = |(i, place): (usize, char)| match place {
                        'h' => matrices[i].over((&memory[i]).into()),
                        'b' => matrices[i].over((&buffers[i]).into()),
                        _ => matrices[i].by_callback(),
                    };
                    let rows: Vec<_> = (0..heights.len()).zip(places.chars().cycle()).map(rows).collect();
                    let case = format!("{hash}, heights {heights:?} in {places} on {device:?}");
                    assert_tree(device.commit_matrices(&hash, &rows), &levels, &case);
                }
            }
        }
    }
}
