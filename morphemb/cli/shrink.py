from pathlib import Path

import click

from morphemb.cli.common import command_inputs, emit, force_option, json_option
from morphemb.cli.options import setting_options
from morphemb.vectors.settings import ShrinkSettings


@click.command()
@click.argument("model")
@click.option("-o", "--output", required=True, metavar="SMALL", help="The folder to write.")
@setting_options(ShrinkSettings)
@force_option
@json_option
def command(model: str, output: str, max_mb: float | None, force: bool, as_json: bool) -> None:
    """Make a copy of vectors that fits in a given size, by quantising their rows and dropping the least useful.

    The copy is queried like any model, and still composes unseen words. Keep the original to train further.

    \b
    Examples:
      morphemb shrink model -o small
      morphemb shrink model -o tiny --max-mb 10
    """
    from morphemb.runtime.outputs import claim_output
    from morphemb.runtime.storage import folder_size
    from morphemb.vectors.folder import KIND
    from morphemb.vectors.vectors import Vectors

    settings = ShrinkSettings() if max_mb is None else ShrinkSettings(max_mb)
    with claim_output(output, force, kind=KIND, inputs=command_inputs()):
        vectors = Vectors.load(model)
        small = vectors.shrink(settings.max_mb)
        small.save(output, force)
    before, after = folder_size(Path(model)), folder_size(Path(output))
    record = {"output": output, "bytes": after, "original_bytes": before}
    record |= {"words": len(small), "original_words": len(vectors), "dim": small.dim}
    summary = f"Shrank {before / 1e6:,.2f} MB to {after / 1e6:,.2f} MB in {output}"
    emit(as_json, record, f"{summary}, with rows for {len(small):,} of {len(vectors):,} words.")
