"""Downloading the paper's own weights. This is the only use that Grainless makes of the network."""

import tempfile
from pathlib import Path
from urllib.parse import quote

from grainless.core.errors import GrainlessError
from grainless.models.catalog import place_for

SOURCE = "https://raw.githubusercontent.com/cszn/DnCNN/e93b27812d3ff523a3a79d19e5e50d233d7a8d0a/"

AUTHORS_MODELS = {
    "authors-dncnn-s15": (
        "model/specifics/sigma=15.mat",
        "657d5115fa05d371dbf0df1f0a931eff274dae29d08a9cc0824a28caf2460e21",
    ),
    "authors-dncnn-s25": (
        "model/specifics/sigma=25.mat",
        "5a5404c9e3ef14e353760e14b885439408a654618e14f13b2e97b99b9835020b",
    ),
    "authors-dncnn-s50": (
        "model/specifics/sigma=50.mat",
        "517dc0b55a8da2c129704ed7921b8557aac40cf3aae9f700dc41a9e25cad0983",
    ),
    "authors-dncnn-b": (
        "model/GD_Gray_Blind.mat",
        "37f76da0b71dd2b2789ce91848fe2f184ab486203c9af9ac1b98199b60ea02b0",
    ),
    "authors-cdncnn-b": (
        "model/GD_Color_Blind.mat",
        "57db5437a44037e7675a99042fe7b14d3dcdf1c333d3ec665855566e8a59795c",
    ),
    "authors-dncnn-3": (
        "model/DnCNN3.mat",
        "3962377d522b6728417e364bf7a589cf34ddfb592af0bd9769e53f8123d17677",
    ),
    "authors-fdncnn-colour": (
        "model/FDnCNN_color.mat",
        "f92823de4227811aa603c849d2495722c54d17d51b3a9df2ac804976daf258c3",
    ),
    "authors-fdncnn-grey": (
        "model/FDnCNN_gray.mat",
        "0f1941edbb9181a0214f9144c3bda8669f9ff036a01c20c9b3c0bf56b2e85a4e",
    ),
}
"""By our name for it, each file's path in their repository and its SHA-256."""


def download_model(name: str) -> str:
    """Fetch one of `AUTHORS_MODELS` into the user's models, and return its name."""
    import pooch

    from grainless.models.loading import import_model

    if name not in AUTHORS_MODELS:
        raise GrainlessError(f"{name} cannot be downloaded. Choose from {', '.join(AUTHORS_MODELS)}.")
    place_for(name)
    path, checksum = AUTHORS_MODELS[name]
    pooch.get_logger().setLevel("WARNING")
    with tempfile.TemporaryDirectory() as folder:
        try:
            file = pooch.retrieve(SOURCE + quote(path), f"sha256:{checksum}", "weights.mat", folder)
        except OSError as error:
            raise GrainlessError(f"{name} could not be downloaded. Check the connection.") from error
        except ValueError as error:
            raise GrainlessError(
                f"The download of {name} has the wrong checksum, and was discarded."
            ) from error
        return import_model(Path(file), name, None if name == "authors-dncnn-3" else ("denoise",))
