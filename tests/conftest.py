import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import morphemb
from morphemb.cli import main


@pytest.fixture(scope="session")
def sample():
    """The folder of the bundled sample."""
    return Path(morphemb.__file__).parent / "sample"


@pytest.fixture(scope="session")
def shared_data():
    """Real corpora and gold data, where a copy lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real data beside the checkout")
    return folder


@pytest.fixture(scope="session")
def commands():
    """Every command and group, by the words that call it."""

    def walk(group, path):
        context = click.Context(group)
        for name in group.list_commands(context):
            yield (*path, name), (command := group.get_command(context, name))
            if isinstance(command, click.Group):
                yield from walk(command, (*path, name))

    return dict(walk(main, ()))


@pytest.fixture(scope="session")
def cli():
    """Run a command that must succeed, and return click's result (.stdout, .stderr)."""

    def run(*args, stdin=None):
        result = CliRunner().invoke(main, [str(arg) for arg in args], input=stdin, catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def cli_error():
    """Run a command that must fail with a short message and no traceback, and return the message."""

    def run(*args, stdin=None):
        result = CliRunner().invoke(main, [str(arg) for arg in args], input=stdin, catch_exceptions=False)
        assert result.exit_code != 0
        message = result.stderr[result.stderr.index("Error: ") :].strip()
        assert len(message.splitlines()) <= 2
        return message

    return run


@pytest.fixture(scope="session")
def torchrun():
    """Run a command that must succeed, in two workers on loopback."""

    def run(*args):
        line = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--rdzv-backend", "c10d"]
        line += ["--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1", "-m", "morphemb", *map(str, args)]
        result = subprocess.run(line, capture_output=True, text=True, timeout=200)
        assert result.returncode == 0, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def lose_a_worker():
    """Start a command in two workers, kill the second once a file exists, and return what the first says."""

    def run(sign_of_progress, *args):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = str(free.getsockname()[1])
        env = {**os.environ, "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "WORLD_SIZE": "2"}
        line = [sys.executable, "-m", "morphemb", *map(str, args)]
        first, second = (
            subprocess.Popen(line, env={**env, "RANK": rank}, stderr=subprocess.PIPE, text=True) for rank in "01"
        )
        while first.poll() is None and not sign_of_progress.exists():
            time.sleep(0.01)
        second.kill()
        second.communicate()
        error = first.communicate(timeout=100)[1]
        assert first.returncode != 0
        return error

    return run


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell that runs the tests in the background makes them, and their children, ignore Ctrl-C."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
