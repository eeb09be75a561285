"""The `morphemb` command. A subcommand's module is imported only when it runs, which keeps `--help` instant."""

import atexit
import gc
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import click

from morphemb import __version__
from morphemb.cli.completion import complete_file_names
from morphemb.cli.streams import is_reader_gone, standard_streams
from morphemb.runtime.errors import MorphembError
from morphemb.runtime.interrupts import exit_on_termination
from morphemb.runtime.progress import showing_notes


class LazyGroup(click.Group):
    """A group given as {name: (module, summary)}, where the module in this package defines `command`."""

    def __init__(self, *args: Any, modules: Mapping[str, tuple[str, str]], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.modules:
            return None
        command: click.Command = import_module(f"{__name__}.{self.modules[cmd_name][0]}").command
        if ctx.resilient_parsing:
            complete_file_names(command)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in self.modules.items()])


class RootGroup(LazyGroup):
    """Turns a user's mistake into one or two lines and a non-zero exit status."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        with standard_streams(), showing_notes():
            return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with exit_on_termination():
                result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            raise _OneLineUsageError(f"{error.format_message()} See --help.") from error
        except MorphembError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            # A reader such as `head` has all that it wants. Had a file been left unfinished, its writer would say so.
            if is_reader_gone(error):
                ctx.exit(0)
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}.") from error
        except MemoryError as error:
            raise click.ClickException("Out of memory. Use smaller settings or a larger machine.") from error


class _OneLineUsageError(click.ClickException):
    exit_code = click.UsageError.exit_code


@click.group(
    cls=RootGroup,
    modules={
        "demo": ("demo", "Run every step on the bundled sample."),
        "preprocess": ("preprocess", "Normalise, tokenise, segment or lemmatise text."),
        "corpus": ("corpus", "Analyse and encode text once, to train on it many times."),
        "train": ("train", "Train word vectors."),
        "neighbors": ("neighbors", "List the words nearest to a word."),
        "lexicon": ("lexicon", "Translate words with bilingual vectors, or write a text's glossary."),
        "align": ("align", "Link the words of parallel text."),
        "mine": ("mine", "Find the sentences of two texts that translate each other."),
        "filter": ("filter", "Drop the bad pairs of parallel text."),
        "shrink": ("shrink", "Make a small copy of vectors, to ship."),
        "export": ("export", "Write vectors in another tool's format."),
        "import": ("import_", "Read vectors from another tool's format."),
        "info": ("info", "Describe a corpus, vectors or a translator."),
        "nmt": ("nmt", "Train and run a translator."),
        "eval": ("evaluate", "Score vectors, lemmas or translations."),
        "compare": ("compare", "Run the papers' experiments on any data, with a report."),
    },
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 120},
)
@click.version_option(__version__, prog_name="morphemb")
def main() -> None:
    """Word embeddings for morphologically rich languages, and translation built on them.

    \b
    Example:
      morphemb train morph wiki.txt -o model
      morphemb neighbors model المفاتيح
    """
    # Collecting the objects of Numba or torch at exit takes longer than a small job does.
    atexit.register(gc.freeze)
