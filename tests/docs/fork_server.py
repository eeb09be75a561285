"""Runs the manual's pages and `morphemb` commands in forks of one process, so that torch and Numba are imported once.

python fork_server.py SOCKET          serve, until standard input closes
python client.py SOCKET page FILE     run the page's code blocks in the current folder
python client.py SOCKET morphemb ...  run a command
"""

import gc
import json
import os
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from markdown_it import MarkdownIt

_SLOW_IMPORTS = (
    "morphemb.cli",
    "morphemb.embeddings.training.bilingual",
    "morphemb.embeddings.training.monolingual",
    "matplotlib.figure",
    "nmt.training",
    "sacrebleu",
    "sacremoses",
)
_SKIP = "<!-- not run: "


def runnable_blocks(page):
    """The language, first line's number and code of each block that is not marked as one that cannot run."""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "fence":
            line = token.map[0] + 2
            assert token.info, f"{page.name}:{line}: name the block's language: sh, python, or text for output."
            if token.info in ("sh", "python") and not (before and before.content.startswith(_SKIP)):
                yield token.info, line, token.content


def run_page(name):
    """Python blocks share their variables, and all blocks share the current folder, which `cd` may change."""
    page, variables = Path(name), {"__name__": "__main__"}
    for language, line, code in runnable_blocks(page):
        print(f"\n--- {page.name}:{line}", flush=True)
        if language == "python":
            exec(compile("\n" * (line - 1) + code, name, "exec"), variables)
            sys.stdout.flush()
        else:
            with tempfile.NamedTemporaryFile("r", encoding="utf-8") as folder:
                script = f'{code}\nprintf %s "$PWD" > "$0"'
                if subprocess.run(["bash", "-euo", "pipefail", "-c", script, folder.name]).returncode:
                    sys.exit(f"The block at {page.name}:{line} failed.")
                os.chdir(folder.read())


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        """Take the client's streams, folder and environment, and send back the exit status."""
        for number, descriptor in enumerate(socket.recv_fds(self.request, 1, 3)[1]):
            os.dup2(descriptor, number)
            os.close(descriptor)
        folder, environment, (program, *arguments) = json.loads(self.rfile.readline())
        os.chdir(folder)
        os.environ.update(environment)
        sys.stdin = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115
        sys.argv = [program, *arguments]
        status = 0
        try:
            if program == "page":
                run_page(*arguments)
            else:
                import_module("morphemb.cli").main(arguments, prog_name=program)
        except SystemExit as stop:
            status = stop.code or 0
            if not isinstance(status, int):
                print(status, file=sys.stderr)
                status = 1
        except BaseException:
            traceback.print_exc()
            status = 1
        with suppress(OSError, ValueError):
            sys.stdout.flush()
        self.wfile.write(b"%d" % status)


class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    block_on_close = False


if __name__ == "__main__":
    for module in _SLOW_IMPORTS:
        import_module(module)
    gc.freeze()
    with Server(sys.argv[1], Handler) as server:
        threading.Thread(target=lambda: (os.read(0, 1), server.shutdown())).start()
        print("ready", flush=True)
        server.serve_forever(0.1)
