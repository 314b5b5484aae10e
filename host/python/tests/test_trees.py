import itertools
import pickle
import struct
import subprocess
import sys
from pathlib import Path

import hashgrove
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ORACLES, assert_refused, expected, random_array, views


def plain_root(level, hash):
    while len(level) > 1:
        pairs = [level[i : i + 2] for i in range(0, len(level), 2)]
        level = [expected(b"".join(pair), hash) if len(pair) == 2 else pair[0] for pair in pairs]
    return level[0]


def sealed_root(messages, hash):
    top = plain_root([expected(message, hash) for message in messages], hash)
    return expected(top + struct.pack("<QQ", len(messages), 0), hash)


@pytest.mark.parametrize(
    ("hash", "root"),
    [
        (None, "9acd1f63466bfdc7e1c0fee63e7a2a86fa232e5c58f3083c68b1a32178395844"),
        ("sha256", "affa82a793f91332ac06b8085f6aa00e585a907d05f6456550a0dc50494fdde8"),
        ("rp64-256", "3fdc91bd9c4ab29d9cb22298aa8e2499799a309b12471d309bdfd0832347e265"),
        ("poseidon2-babybear-16", "ed1819217e0bab671c640865d1c4ab20d724674b0ec8077337abf10ecd32c633"),
    ],
)
def test_the_default_tree_is_sealed(hash, root):
    m = [b"a", b"b", b"c"] if hash in (None, "sha256") else np.array([[1, 2], [3, 4], [5, 6]])
    tree = hashgrove.commit(m, hash)
    assert tree.root.hex() == root
    hashgrove.verify(tree.open([2]), tree.root, hash=hash, rows=m[2:])


@given(views(["u1", "f4"], min_dims=1).filter(len), st.sampled_from(list(ORACLES)), st.data())
def test_a_tree_has_the_root_of_the_model_and_proves_its_rows(m, hash, data):
    tree, messages = hashgrove.commit(m, hash=hash), [row.tobytes() for row in m]
    assert (tree.root, tree.leaf_count) == (sealed_root(messages, hash), len(m))
    assert hashgrove.commit(m, hash, "plain").root == plain_root([expected(row, hash) for row in messages], hash)
    indices = data.draw(st.lists(st.integers(0, len(m) - 1), min_size=1))
    proof = tree.open(np.array(indices))
    assert proof.indices == sorted(set(indices))
    hashgrove.verify(proof, root=tree.root, hash=hash, rows=m[proof.indices])
    hashgrove.verify(proof, tree.root, len(m), hash, rows=m[indices], indices=indices)


@given(st.lists(st.binary(max_size=70), min_size=1, max_size=20), st.sampled_from(list(ORACLES)))
def test_a_list_of_bytes_is_its_messages(messages, hash):
    tree = hashgrove.commit(messages, hash)
    assert tree.root == sealed_root(messages, hash)
    hashgrove.verify(tree.open([len(messages) - 1]), tree.root, hash=hash, rows=(bytearray(messages[-1]),))


def test_a_log_is_a_list_of_bytes():
    root = hashgrove.commit([b"a", b"bc", b"def"], scheme="rfc6962").root
    assert root.hex() == "48908c61f041953cc0e2f3ff40b8566b5ab1bde9d0d90a4376fb70ebefdcb64a"
    assert hashgrove.commit([], scheme="rfc6962").root == expected(b"", "sha256")


@pytest.mark.parametrize(
    ("scheme", "hash", "kind"),
    [
        ("sealed", "blake3", "blocks:32"),
        ("sealed", "poseidon2-babybear-16", "rows:8"),
        ("plain", "blake3", "blocks:32"),
        ("plonky3", "poseidon2-koalabear-16", "rows:8"),
        ("rfc6962", None, "blocks:32"),
        ("bitcoin", None, "blocks:32"),
        ("ssz", None, "digests"),
        ("sorted-pairs", None, "blocks:32"),
        ("openzeppelin", None, "blocks:32"),
    ],
)
def test_roots_and_proofs_are_those_of_the_command(command, tmp_path, scheme, hash, kind):
    m = np.asfortranarray(random_array((70_001, 8), "u4") >> 2)
    (tmp_path / "m").write_bytes(m.tobytes())
    flags = [
        tmp_path / "m",
        "--quiet",
        "--backend",
        "cpu",
        "--scheme",
        scheme,
        "--input",
        kind,
        *(["--hash", hash] if hash else []),
        *(["--encoding", "canonical"] if kind == "rows:8" else []),
    ]
    tree = hashgrove.commit(m, hash, scheme, backend="cpu")
    proof, json = tree.open([70_000, 5]), command("prove", *flags, "--index", "5,70000")
    assert (tree.root.hex(), proof.to_json()) == (command("root", *flags), json)
    assert (
        hashgrove.Proof.from_json(json) == hashgrove.Proof.from_json(json.encode()) == pickle.loads(pickle.dumps(proof))
    )
    hashgrove.verify(proof, tree.root, len(m), hash, scheme, rows=m[[5, 70_000]], width=8 if kind == "rows:8" else None)
    if scheme != "openzeppelin":
        trees = [hashgrove.commit(m[i : i + 32_768], hash, scheme, backend="cpu") for i in range(0, len(m), 32_768)]
        parts = pickle.loads(pickle.dumps([tree.part for tree in trees]))
        assert hashgrove.join(parts) == hashgrove.join(parts, hash, scheme) == tree.root


def test_the_verifier_trusts_only_its_arguments():
    m = random_array((100, 4), "f4")
    tree = hashgrove.commit(m)
    right = {"root": tree.root, "leaf_count": 100, "rows": m[[5, 99]]}
    hashgrove.verify(tree.open([5, 99]), **right)
    for wrong in [
        {"root": bytes(32)},
        {"leaf_count": 101},
        {"hash": "sha256"},
        {"scheme": "plonky3"},
        {"rows": m[[99, 5]]},
        {"rows": m[[5]]},
        {"rows": []},
        {"indices": [5, 98]},
        {"indices": [5], "rows": None},
    ]:
        with pytest.raises(hashgrove.Rejected):
            hashgrove.verify(tree.open([5, 99]), **{**right, **wrong})


@pytest.mark.parametrize(
    ("call", "kind", "cause"),
    [
        (lambda tree: tree.open([3]), IndexError, "no leaf 3"),
        (lambda tree: tree.open([-1]), IndexError, "from 0"),
        (lambda tree: tree.open([1.0]), TypeError, "integer"),
        (lambda tree: tree.open([True, False, True]), TypeError, "mask"),
        (lambda tree: tree.open(np.array([True, False, True])), TypeError, "mask"),
        (lambda tree: hashgrove.verify(tree.open([0, 1]), tree.root, indices=[False, True]), TypeError, "mask"),
        (lambda tree: hashgrove.verify(tree.open([0]), tree.root, True), TypeError, "bool"),
        (lambda tree: tree.open(1), TypeError, "list"),
        (lambda tree: tree.open([]), ValueError, "at least one"),
        (lambda tree: tree.open(itertools.count()), ValueError, "at most"),
        (lambda tree: hashgrove.commit(b""), ValueError, "no leaves"),
        (lambda tree: hashgrove.commit([]), ValueError, "no leaves"),
        (lambda tree: hashgrove.commit([b"a", "b"]), TypeError, "message 1 is a str; encode"),
        (lambda tree: hashgrove.commit([[1, 2]]), TypeError, "message 0 is a list"),
        (lambda tree: hashgrove.commit([bytes(8)], "rp64-256"), ValueError, "array of little-endian integers"),
        (lambda tree: hashgrove.commit(b"a", "blake3", "rfc6962"), ValueError, "by definition"),
        (lambda tree: hashgrove.Proof.from_json("{}"), ValueError, "not a proof"),
        (lambda tree: hashgrove.verify("{}", tree.root, 3), TypeError, "a Proof"),
        (lambda tree: hashgrove.verify(tree.open([0]), tree.root.hex(), 3), TypeError, "bytes"),
        (lambda tree: hashgrove.verify(tree.open([0]), tree.root[1:], 3), ValueError, "32 bytes"),
        (lambda tree: hashgrove.join([tree.part, tree.part]), ValueError, "power of two"),
        (lambda tree: hashgrove.join([]), ValueError, "no leaves"),
        (lambda tree: hashgrove.Part.from_json("{}"), ValueError, "part"),
    ],
)
def test_bad_arguments_raise_a_clear_exception(call, kind, cause):
    assert_refused(kind, cause, call, hashgrove.commit(b"abc"))


def test_dask_workers_give_the_root_of_the_command(command, tmp_path):
    pytest.importorskip("distributed")
    data, size = random_array((3 * 65_536 + 5_000,), "u1").tobytes(), 65_536
    shards = [tmp_path / f"{start}" for start in range(0, len(data), size)]
    for path in shards:
        path.write_bytes(data[int(path.name) :][:size])
    example = Path(__file__).parents[1] / "examples" / "dask_root.py"
    assert subprocess.check_output([sys.executable, example, *shards], text=True).strip() == command(
        "root", "-", input=data
    )
