"""Ways to make two lists share a root, or a check pass for what the tree does not hold."""

import json

import hashgrove
import numpy as np
import pytest
from hashgrove import Rejected, commit, join, verify
from support import assert_refused, expected, random_array

POSEIDON2 = "poseidon2-babybear-16"
BLOCK = 16 << 10


def test_the_nodes_of_a_tree_are_no_list_with_its_root():
    messages = [b"a", b"b", b"c", b"d"]
    nodes = [expected(b"a") + expected(b"b"), expected(b"c") + expected(b"d")]
    assert commit(messages, scheme="plain").root == commit(nodes, scheme="plain").root
    assert commit(messages).root != commit(nodes).root
    with pytest.raises(Rejected):
        verify(commit(nodes).open([0]), commit(messages).root, rows=nodes[:1])


@pytest.mark.parametrize(("hash", "width"), [(POSEIDON2, 3), ("poseidon2-goldilocks-12", 3), ("plonky3-keccak", 24)])
def test_a_row_with_zeros_appended_is_another_row(hash, width):
    short, long = np.array([[1, 2, 3]]), np.array([[1, 2, 3, 0]])
    tree = commit(short, hash)
    assert tree.root != commit(long, hash).root
    with pytest.raises(Rejected):
        verify(tree.open([0]), tree.root, hash=hash, rows=long)
    with pytest.raises(Rejected):
        verify(tree.open([0]), tree.root, hash=hash, rows=short, width=width + 1)
    for scheme in ["plain", "plonky3"]:
        tree = commit(short, hash, scheme)
        arguments = (tree.open([0]), tree.root, 1, hash, scheme)
        verify(*arguments, rows=short, width=width)
        assert_refused(hashgrove.InputError, "width=", verify, *arguments, rows=long)
        with pytest.raises(Rejected):
            verify(*arguments, rows=long, width=width)


def test_a_sealed_tree_with_no_padding_has_one_width():
    assert_refused(ValueError, "padding", commit, [b"a", b"a\0"], "plonky3-keccak")


def test_only_its_data_binds_a_leaf_under_poseidon2():
    tree = commit(np.eye(4, dtype="i4"), POSEIDON2)
    assert_refused(hashgrove.InputError, "rows=", verify, tree.open([0]), tree.root, hash=POSEIDON2)


def test_a_plain_proof_needs_its_scheme_and_leaf_count():
    tree = commit(b"abc", scheme="plain")
    proof = tree.open([1])
    assert_refused(Rejected, 'add scheme="plain"', verify, proof, tree.root, 3)
    assert_refused(hashgrove.InputError, "leaf_count=", verify, proof, tree.root, scheme="plain")
    verify(proof, tree.root, 3, scheme="plain")


def test_sorted_pairs_takes_no_message_as_long_as_two_digests():
    tree = commit([b"a", b"b", b"c"], scheme="sorted-pairs")
    assert_refused(hashgrove.InputError, "openzeppelin", commit, [b"a", bytes(64)], scheme="sorted-pairs")
    arguments = (tree.open([2]), tree.root, 3, None, "sorted-pairs")
    assert_refused(hashgrove.InputError, "openzeppelin", verify, *arguments, rows=[bytes(64)])


@pytest.mark.parametrize("scheme", ["sorted-pairs", "openzeppelin"])
def test_a_sorted_scheme_checks_no_index(scheme):
    m = random_array((5, 32), "u1")
    tree = commit(m, scheme=scheme)
    arguments = (tree.open([2]), tree.root, 5, None, scheme, m[2:3])
    verify(*arguments)
    assert_refused(hashgrove.InputError, "indices=", verify, *arguments, indices=[2])


def test_bitcoin_has_no_repeated_tail():
    tree = commit([b"a", b"b", b"c"], scheme="bitcoin")
    assert_refused(ValueError, "Bitcoin|bitcoin", commit, [b"a", b"b", b"c", b"c"], scheme="bitcoin")
    forged = json.loads(tree.open([2]).to_json()) | {"leaf_count": 4, "indices": [3]}
    with pytest.raises(Rejected):
        verify(hashgrove.Proof.from_json(json.dumps(forged)), tree.root, 4, scheme="bitcoin", rows=[b"c"])


def test_bitcoin_does_not_pass_a_witness_as_checked():
    spend = bytes(32) + bytes(4) + b"\0" + b"\xff" * 4
    body = b"\1" + spend + b"\1" + bytes(8) + b"\1\x51"
    version = (2).to_bytes(4, "little")
    stripped, whole = version + body + bytes(4), version + b"\0\1" + body + b"\1\1\7" + bytes(4)
    tree = commit([stripped], scheme="bitcoin")
    arguments = (tree.open([0]), tree.root, 1, None, "bitcoin")
    verify(*arguments, rows=[stripped])
    assert_refused(hashgrove.InputError, "witness", verify, *arguments, rows=[whole])


def test_every_ssz_row_is_one_chunk():
    chunks = [bytes([1]) * 32, bytes([2]) * 32]
    tree = commit(chunks, scheme="ssz")
    assert tree.root == expected(b"".join(chunks), "sha256")
    arguments = (tree.open([0, 1]), tree.root, 2, None, "ssz")
    verify(*arguments, rows=chunks)
    for rows in [np.zeros((2, 48), "u1"), [bytes(48)] * 2, [chunks[0][:16], chunks[0][16:] + chunks[1]], bytes(32)]:
        assert_refused(ValueError, "a row has 32 bytes", commit, rows, scheme="ssz")
        assert_refused(ValueError, "a row has 32 bytes", verify, *arguments, rows=rows)


def test_bittorrent_takes_blocks_and_no_piece_layer():
    blocks = [bytes(BLOCK), b"end"]
    leaves = [expected(block, "sha256") for block in blocks]
    assert commit(blocks, scheme="bittorrent-v2").root == expected(b"".join(leaves), "sha256")
    for rows in [leaves, np.zeros((3, 32), "u1"), blocks[::-1], [bytes(BLOCK + 1)]]:
        assert_refused(ValueError, "16384|16 KiB", commit, rows, scheme="bittorrent-v2")


def test_only_parts_of_one_tree_are_joined():
    m = np.arange(8).reshape(2, 4)
    tree = commit(m, POSEIDON2)
    assert (tree.part.hash, tree.part.scheme, tree.part.leaf_count) == (POSEIDON2, "sealed", 2)
    for bare in [(tree.root, 2), tree, tree.root]:
        assert_refused(TypeError, "a tree's `part`", join, [bare, bare])
    for other in [commit(m), commit(m, POSEIDON2, "plain"), commit(m[:, :3], POSEIDON2)]:
        assert_refused(ValueError, "part", join, [tree.part, other.part])
    assert_refused(ValueError, "not the hash or scheme", join, [tree.part], "sha256")
    assert_refused(ValueError, "not the hash or scheme", join, [tree.part], scheme="plain")
    assert_refused(ValueError, "sorts", lambda: commit(m, scheme="openzeppelin").part)
