"""The layout of `--help`: a command's own flags come first, and shared flags get their own sections."""

from dataclasses import fields
from typing import Any

from typer.core import TyperCommand

from wordmover._cli.flags import FileFlags
from wordmover._cli.recipe_flags import RecipeFlags

_SHARED = {"Reading files": FileFlags, "The model and its recipe": RecipeFlags}


class SectionedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        title_of = {field.name: title for title, flags in _SHARED.items() for field in fields(flags)}
        sections: dict[str, list[tuple[str, str]]] = {
            title: [] for title in ("Arguments", "Options", *_SHARED)
        }
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                is_argument = parameter.param_type_name == "argument"
                title = "Arguments" if is_argument else title_of.get(parameter.name or "", "Options")
                sections[title].append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)
