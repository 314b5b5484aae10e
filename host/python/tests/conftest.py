import os
import subprocess

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def command():
    """Runs the `hashgrove` command, and returns its output."""
    path = os.environ.get("HASHGROVE_COMMAND") or pytest.skip("HASHGROVE_COMMAND does not name the command")

    def run(*arguments, input=b""):
        return (
            subprocess.run([path, *map(str, arguments)], input=input, stdout=subprocess.PIPE, check=True)
            .stdout.decode()
            .strip()
        )

    return run
