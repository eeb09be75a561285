from pathlib import Path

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
