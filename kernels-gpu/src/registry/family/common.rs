//! Copies.

family! {
    kernels: [copy];
    sources: [];

    COMMON = "common": [gather, pack, scatter, sort_pairs];
}
