//! Arrays of any shape: copying them into C order, and BLAKE3 of many at once.

family! {
    kernels: [array];
    sources: [hash::blake2b, hash::blake3, hash::sha2, hash::sha2_constants];

    ARRAY = "array": [copy_tiles, convert];
    ARRAY_BLAKE3 = "array-blake3": [hash_tiles, merge_tiles];
}
