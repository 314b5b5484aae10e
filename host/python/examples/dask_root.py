"""The root of a data set that lies in shards, each of which a Dask worker hashes.

    python dask_root.py [--scheduler ADDRESS] SHARD...

It prints what ``cat SHARD... | hashgrove root -`` prints. Every shard must have the same power of two of blocks of
1 KiB, except that the last may be shorter. Without a scheduler it starts a cluster on this machine.
"""

import argparse
import os

import hashgrove
import numpy as np
from distributed import Client

BLOCK = 1024


def part(path: str) -> hashgrove.Part:
    """One shard's part of the tree."""
    data = np.memmap(path, dtype=np.uint8, mode="r")
    if len(data) % BLOCK == 0:
        return hashgrove.commit(data.reshape(-1, BLOCK)).part
    # The last block is short, so the blocks are no matrix.
    return hashgrove.commit([data[start : start + BLOCK].tobytes() for start in range(0, len(data), BLOCK)]).part


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scheduler")
    parser.add_argument("shards", nargs="+", type=os.path.abspath)
    arguments = parser.parse_args()
    if any(os.path.getsize(path) % BLOCK for path in arguments.shards[:-1]):
        parser.error(f"every shard but the last must be whole blocks of {BLOCK} bytes")
    options = {} if arguments.scheduler else {"dashboard_address": None}
    with Client(arguments.scheduler, **options) as client:
        parts = client.gather(client.map(part, arguments.shards))
    print(hashgrove.join(parts).hex())


if __name__ == "__main__":
    main()
