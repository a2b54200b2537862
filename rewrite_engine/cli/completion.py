"""`rewrite-engine completion`."""

import click
from click.shell_completion import get_completion_class

from rewrite_engine.cli import terminal
from rewrite_engine.cli.dispatch import COMPLETION_VARIABLE, group


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def command(shell: str) -> None:
    """Print the script that completes commands, options and @NAMEs in a shell.

    \b
      eval "$(rewrite-engine completion bash)"   # in ~/.bashrc; likewise for zsh
      rewrite-engine completion fish | source
    """
    completer = get_completion_class(shell)
    assert completer is not None
    terminal.out(*completer(group, {}, terminal.PROGRAM, COMPLETION_VARIABLE).source().splitlines())
