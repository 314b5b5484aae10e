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
from numpy.typing import NDArray

BLOCK = 1024


def subtree(data: NDArray[np.uint8]) -> tuple[bytes, int]:
    """The root of these bytes, and their number of leaves."""
    count = -(-len(data) // BLOCK)
    if count == 1:
        return hashgrove.digest(data), 1
    if len(data) % BLOCK == 0:
        return hashgrove.commit(data.reshape(-1, BLOCK)).root, count
    # The last block is short, so it cannot be a row with the others. Split off the tree's left half.
    left = BLOCK << ((count - 1).bit_length() - 1)
    return hashgrove.join([subtree(data[:left]), subtree(data[left:])]), count


def part(path: str) -> tuple[bytes, int]:
    """The same for one shard."""
    return subtree(np.memmap(path, dtype=np.uint8, mode="r"))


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
