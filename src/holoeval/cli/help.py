"""How `--help` is laid out. Typer groups options only through Rich, which is slow to load."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

# A flag that is in no section is one of the command's own, and comes first.
_SECTIONS = {
    "Items and examples": "limit shots trials train seed data-dir",
    "What is measured": "metrics method score rubric ratings confidence target-accuracy toxicity word-lists "
    "run-code",
    "Prompts and replies": "system system-file template chat max-tokens temperature reasoning-effort",
    "Your file (columns are found by name; these override that)": "task sheet input answer answer-as options "
    "context image id split group cluster perturbation",
    "Cost": "dry-run max-cost prices economy precision until-apart yes",
    "Stored replies": "fresh model-version",
    "Servers": "base-url api-key-env judge-api-key-env concurrency requests-per-minute tokens-per-minute "
    "timeout max-failures",
    "Local models": "dtype device ray ray-workers",
}
_MOST_IN_ONE_LIST = 20


class Group(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Each summary whole: Typer would cut it at the terminal's edge."""
        rows = [(name, (each.help or "").partition("\n\n")[0]) for name, each in self.commands.items()]
        with formatter.section("Commands"):
            formatter.write_dl(rows)


class Command(TyperCommand):
    """Contexts and formatters are untyped, as Typer's releases take their classes from different packages."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(_usage(each) for each in self.params if each.param_type_name == "argument")]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        arguments, options = [], {}
        for each in self.get_params(ctx):
            record = each.get_help_record(ctx)
            if record and each.param_type_name == "argument":
                arguments.append((_usage(each).strip("[]"), record[1].removesuffix("  [required]")))
            elif record:
                options[next(name[2:] for name in each.opts if name.startswith("--"))] = record
        sections = {
            title: [options.pop(name) for name in names.split() if name in options]
            for title, names in (_SECTIONS if len(options) > _MOST_IN_ONE_LIST else {}).items()
        }
        for title, rows in ({"Arguments": arguments, "Options": list(options.values())} | sections).items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def _usage(argument: Any) -> str:
    words = (argument.metavar or argument.name).strip("[].").upper() + ("..." if argument.nargs < 0 else "")
    return str(words if argument.required else f"[{words}]")
