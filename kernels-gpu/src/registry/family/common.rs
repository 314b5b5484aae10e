//! Copies.

family! {
    kernels: [copy];
    sources: [];

    COMMON = "common": [gather, pack, sort_pairs];
}
