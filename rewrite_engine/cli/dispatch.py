"""Finds the command, runs it, and turns however it ends into a message and an exit code."""

import gc
import os
from importlib import import_module

import click

from rewrite_engine._api.files import STDERR, STDOUT
from rewrite_engine._api.guards import exhausted
from rewrite_engine.cli import terminal
from rewrite_engine.cli.terminal import BAD_INPUT, CLOSED_PIPE, FINDING, PROGRAM
from rewrite_engine.ir.diagnostics import Diagnostic, InputError, NoFixpointError, RewriteEngineError
from rewrite_engine.ir.phrases import did_you_mean

# Each is a module of this package that defines `command`. It is imported only to be run.
COMMANDS = {
    "apply": "Rewrite a graph until no rule applies.",
    "verify": "Test that rules keep the meaning of what they rewrite.",
    "check": "Find rules that never fire, or that loop.",
    "explain": "Show why rules do not fire on a graph.",
    "run": "Interpret a graph on given inputs.",
    "draw": "Picture a graph, or what rules change in it.",
    "ops": "Show what is declared about ops.",
    "rules": "List rules, with their documentation or their generated code.",
    "completion": "Print the script that sets up a shell's completion.",
}
COMPLETION_VARIABLE = "_REWRITE_ENGINE_COMPLETE"


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"rewrite_engine.cli.{cmd_name}").command
        command.short_help = COMMANDS[cmd_name]
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            advice = did_you_mean(args[0], COMMANDS) or f"there are {', '.join(COMMANDS)}"
            raise click.UsageError(f"there is no command `{args[0]}`; {advice}", ctx)
        return super().resolve_command(ctx, args)


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name=PROGRAM, message="%(prog)s %(version)s")
@click.pass_context
def group(context: click.Context) -> None:
    """Rewrite MLIR, StableHLO and JSON graphs with rules, and test that the rules are right.

    \b
    Exit codes: 0 success; 1 a finding (a refuted rule, no fixpoint);
    2 bad input or usage; 3 nothing refuted, but something inconclusive.
    """
    if context.invoked_subcommand != "apply":
        gc.enable()


def run(arguments: list[str]) -> int:
    try:
        return _run_reporting_errors(arguments)
    except BrokenPipeError:
        terminal.abandon(STDOUT, STDERR)
        return CLOSED_PIPE
    except OSError:  # standard error itself has failed
        terminal.abandon(STDOUT, STDERR)
        return BAD_INPUT


def _run_reporting_errors(arguments: list[str]) -> int:
    status = BAD_INPUT
    try:
        return _invoke(arguments)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        terminal.say(*error.format_message().split("\n"))
        return BAD_INPUT
    except click.UsageError as error:
        message, command = error.format_message(), error.ctx.command_path if error.ctx else PROGRAM
        failure = [Diagnostic(message[:1].lower() + message[1:], help=f"see `{command} --help`")]
    except NoFixpointError as error:
        failure, status = [error.diagnostic], FINDING
    except InputError as error:
        failure = list(error.diagnostics)
    except (MemoryError, RecursionError) as error:
        failure = list(exhausted(error).diagnostics)
    except BrokenPipeError:
        raise
    except (RewriteEngineError, OSError) as error:
        terminal.abandon(STDOUT)
        failure = [Diagnostic(str(error))]
    except Exception as error:
        if os.environ.get("REWRITE_ENGINE_DEBUG"):
            raise
        advice = "this is a bug in rewrite-engine; set REWRITE_ENGINE_DEBUG=1 to see where it is"
        failure = [Diagnostic(f"internal error: {error!r}", help=advice)]
    terminal.show(failure)
    return status


def _invoke(arguments: list[str]) -> int:
    if request := os.environ.get(COMPLETION_VARIABLE):
        from click.shell_completion import shell_complete

        return shell_complete(group, {}, PROGRAM, COMPLETION_VARIABLE, request)
    # Not `group.main`, which gives an interrupt and a closed pipe the exit code of a finding.
    with group.make_context(PROGRAM, arguments) as context:
        return group.invoke(context) or 0
