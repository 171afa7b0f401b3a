"""List, import, download, rename and remove models."""

import argparse
from pathlib import Path

from grainless_app.commands.console import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    actions.add_parser("list", help="show every model (the default)")
    importing = actions.add_parser("import", help="copy a .safetensors, .pth or .mat file into your models")
    importing.add_argument("file", type=Path, metavar="FILE")
    importing.add_argument("--name", help="default: the file's")
    importing.add_argument(
        "--task", metavar="STEP[,STEP...]", help="what it is for; default: every step that it could serve"
    )
    downloading = actions.add_parser(
        "download", help="fetch Real-ESRGAN, or the weights of the paper's authors"
    )
    downloading.add_argument("names", nargs="*", metavar="NAME", help="with none, the choices are listed")
    renaming = actions.add_parser("rename", help="give one of your models another name")
    renaming.add_argument("name", metavar="NAME")
    renaming.add_argument("new_name", metavar="NEW")
    actions.add_parser("remove", help="delete one of your models").add_argument("name", metavar="NAME")


def run(given: argparse.Namespace) -> int:
    from grainless.models import catalog, downloads

    if given.action == "import":
        from grainless.models.loading import import_model

        tasks = tuple(task.strip() for task in given.task.split(",")) if given.task else None
        print(printable(f"Imported as {import_model(given.file, given.name, tasks)}."))
    elif given.action == "download":
        for name in given.names:
            print(f"Downloaded {downloads.download_model(name)}.")
        if not given.names:
            _print_table([(name, offer.terms, offer.purpose) for name, offer in downloads.DOWNLOADS.items()])
    elif given.action == "rename":
        catalog.rename_model(given.name, given.new_name)
    elif given.action == "remove":
        catalog.remove_model(given.name)
    else:
        _print_table([(entry.name, ",".join(entry.tasks), entry.purpose) for entry in catalog.list_models()])
    return 0


def _print_table(rows: list[tuple[str, str, str]]) -> None:
    first, second = (max(len(row[column]) for row in rows) for column in (0, 1))
    for name, facts, purpose in rows:
        print(printable(f"{name:{first}}  {facts:{second}}  {purpose}"))
