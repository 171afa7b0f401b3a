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
    downloading = actions.add_parser("download", help="fetch the weights of the paper's authors")
    downloading.add_argument("names", nargs="*", metavar="NAME", help="with none, the names are listed")
    renaming = actions.add_parser("rename", help="give one of your models another name")
    renaming.add_argument("name", metavar="NAME")
    renaming.add_argument("new_name", metavar="NEW")
    actions.add_parser("remove", help="delete one of your models").add_argument("name", metavar="NAME")


def run(given: argparse.Namespace) -> int:
    from grainless.models import authors, catalog

    if given.action == "import":
        from grainless.models.loading import import_model

        print(printable(f"Imported as {import_model(given.file, given.name)}."))
    elif given.action == "download":
        for name in given.names:
            print(f"Downloaded {authors.download_model(name)}.")
        if not given.names:
            print(*authors.AUTHORS_MODELS, sep="\n")
    elif given.action == "rename":
        catalog.rename_model(given.name, given.new_name)
    elif given.action == "remove":
        catalog.remove_model(given.name)
    else:
        entries = catalog.list_models()
        width = max(len(entry.name) for entry in entries)
        for entry in entries:
            print(printable(f"{entry.name:{width}}  {','.join(entry.tasks):23}  {entry.purpose}"))
    return 0
