"""What click's shell completion lacks."""

import click


def complete_file_names(command: click.Command) -> None:
    """Offer file names wherever free text goes, as a shell does unaided. click would offer nothing there."""
    for parameter in command.params:
        if parameter.type is click.STRING:
            parameter.type = click.Path(readable=False)
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            complete_file_names(subcommand)
