import itertools
import pickle
import subprocess
import sys
from pathlib import Path

import hashgrove
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ORACLES, expected, random_array, views


def plain_root(level, hash):
    while len(level) > 1:
        pairs = [level[i : i + 2] for i in range(0, len(level), 2)]
        level = [expected(b"".join(pair), hash) if len(pair) == 2 else pair[0] for pair in pairs]
    return level[0]


@given(views(["u1", "f4"], min_dims=1).filter(len), st.sampled_from(list(ORACLES)), st.data())
def test_a_tree_has_the_root_of_the_model_and_proves_its_rows(m, hash, data):
    tree = hashgrove.commit(m, hash=hash)
    assert (tree.root, tree.leaf_count) == (plain_root([expected(row.tobytes(), hash) for row in m], hash), len(m))
    indices = data.draw(st.lists(st.integers(0, len(m) - 1), min_size=1))
    proof = tree.open(np.array(indices))
    assert proof.indices == sorted(set(indices))
    hashgrove.verify(proof, root=tree.root, leaf_count=len(m), hash=hash, rows=m[proof.indices])
    hashgrove.verify(proof, tree.root, len(m), hash, rows=m[indices], indices=indices)


@pytest.mark.parametrize(
    ("scheme", "hash", "kind"),
    [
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
    ]
    tree = hashgrove.commit(m, hash, scheme, backend="cpu")
    proof, json = tree.open([70_000, 5]), command("prove", *flags, "--index", "5,70000")
    assert (tree.root.hex(), proof.to_json()) == (command("root", *flags), json)
    assert (
        hashgrove.Proof.from_json(json) == hashgrove.Proof.from_json(json.encode()) == pickle.loads(pickle.dumps(proof))
    )
    hashgrove.verify(proof, tree.root, len(m), hash, scheme, rows=m[[5, 70_000]])
    if scheme != "openzeppelin":
        parts = [hashgrove.commit(m[i : i + 32_768], hash, scheme, backend="cpu") for i in range(0, len(m), 32_768)]
        assert hashgrove.join([(part.root, part.leaf_count) for part in parts], hash, scheme) == tree.root


def test_the_verifier_trusts_only_its_arguments():
    m = random_array((100, 4), "f4")
    tree = hashgrove.commit(m)
    right = {"root": tree.root, "leaf_count": 100, "rows": m[[5, 99]]}
    for wrong in [
        {"root": bytes(32)},
        {"leaf_count": 101},
        {"hash": "sha256"},
        {"scheme": "plonky3"},
        {"rows": m[[99, 5]]},
        {"rows": m[[5]]},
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
        (lambda tree: tree.open(1), TypeError, "list"),
        (lambda tree: tree.open([]), ValueError, "at least one"),
        (lambda tree: tree.open(itertools.count()), ValueError, "at most"),
        (lambda tree: hashgrove.commit(b""), ValueError, "no leaves"),
        (lambda tree: hashgrove.commit(b"a", "blake3", "rfc6962"), ValueError, "by definition"),
        (lambda tree: hashgrove.commit(bytes(32), scheme="ssz"), ValueError, "32 bytes, not 1"),
        (lambda tree: hashgrove.commit(b"ab", scheme="bittorrent-v2"), ValueError, "16384 bytes"),
        (lambda tree: hashgrove.Proof.from_json("{}"), ValueError, "not a proof"),
        (lambda tree: hashgrove.verify("{}", tree.root, 3), TypeError, "a Proof"),
        (lambda tree: hashgrove.verify(tree.open([0]), tree.root.hex(), 3), TypeError, "bytes"),
        (lambda tree: hashgrove.verify(tree.open([0]), tree.root[1:], 3), ValueError, "32 bytes"),
        (lambda tree: hashgrove.join([(tree.root, 3), (tree.root, 3)]), ValueError, "power of two"),
        (lambda tree: hashgrove.join([tree]), TypeError, "a root and a leaf count"),
    ],
)
def test_bad_arguments_raise_a_clear_exception(call, kind, cause):
    with pytest.raises(kind, match=cause) as caught:
        call(hashgrove.commit(b"abc"))
    assert isinstance(caught.value, hashgrove.Error)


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
