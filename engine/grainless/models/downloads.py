"""The models that can be downloaded on request. This is the only use that Grainless makes of the network."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from grainless.core.errors import GrainlessError
from grainless.models import catalog


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str
    megabytes: int
    """Rounded up."""
    licence: str
    purpose: str
    tasks: tuple[str, ...]

    @property
    def terms(self) -> str:
        return f"{self.megabytes} MB, {self.licence}"


def _real_esrgan(path: str, sha256: str, megabytes: int, purpose: str) -> Download:
    url = f"https://github.com/xinntao/Real-ESRGAN/releases/download/{path}"
    return Download(url, sha256, megabytes, "BSD-3-Clause", f"{purpose} It invents detail.", ("upscale",))


def _authors(file: str, sha256: str, network: str, tasks: tuple[str, ...] = ("denoise",)) -> Download:
    url = (
        f"https://raw.githubusercontent.com/cszn/DnCNN/e93b27812d3ff523a3a79d19e5e50d233d7a8d0a/model/{file}"
    )
    return Download(url, sha256, 3, "no licence stated", f"The paper's authors' own {network}.", tasks)


CRISP = "realesr-general-x4v3"
"""The model behind the window's "Crisp"."""

DOWNLOADS = {
    CRISP: _real_esrgan(
        "v0.2.5.0/realesr-general-x4v3.pth",
        "8dc7edb9ac80ccdc30c3a5dca6616509367f05fbc184ad95b731f05bece96292",
        5,
        "Crisp, clean and quick, for any photo.",
    ),
    "realesr-general-wdn-x4v3": _real_esrgan(
        "v0.2.5.0/realesr-general-wdn-x4v3.pth",
        "1641f8c4464b9f097c9fdda5589273713f67cf59f3d909e0bd688f0cee269dca",
        5,
        "Crisp and quick, and keeps more grain.",
    ),
    "realesrgan-x4plus": _real_esrgan(
        "v0.1.0/RealESRGAN_x4plus.pth",
        "4fa0d38905f75ac06eb49a7951b426670021be3018265fd191d2125df9d682f1",
        68,
        "The most texture at 4 times, but slow.",
    ),
    "realesrgan-x2plus": _real_esrgan(
        "v0.2.1/RealESRGAN_x2plus.pth",
        "49fafd45f8fd7aa8d31ab2a22d14d91b536c34494a5cfe31eb5d89c2fa266abb",
        68,
        "The most texture at 2 times, but slow.",
    ),
    "authors-dncnn-s15": _authors(
        "specifics/sigma%3D15.mat",
        "657d5115fa05d371dbf0df1f0a931eff274dae29d08a9cc0824a28caf2460e21",
        "DnCNN-S for σ 15",
    ),
    "authors-dncnn-s25": _authors(
        "specifics/sigma%3D25.mat",
        "5a5404c9e3ef14e353760e14b885439408a654618e14f13b2e97b99b9835020b",
        "DnCNN-S for σ 25",
    ),
    "authors-dncnn-s50": _authors(
        "specifics/sigma%3D50.mat",
        "517dc0b55a8da2c129704ed7921b8557aac40cf3aae9f700dc41a9e25cad0983",
        "DnCNN-S for σ 50",
    ),
    "authors-dncnn-b": _authors(
        "GD_Gray_Blind.mat", "37f76da0b71dd2b2789ce91848fe2f184ab486203c9af9ac1b98199b60ea02b0", "DnCNN-B"
    ),
    "authors-cdncnn-b": _authors(
        "GD_Color_Blind.mat", "57db5437a44037e7675a99042fe7b14d3dcdf1c333d3ec665855566e8a59795c", "CDnCNN-B"
    ),
    "authors-dncnn-3": _authors(
        "DnCNN3.mat",
        "3962377d522b6728417e364bf7a589cf34ddfb592af0bd9769e53f8123d17677",
        "DnCNN-3",
        ("denoise", "deblock", "upscale"),
    ),
    "authors-fdncnn-colour": _authors(
        "FDnCNN_color.mat",
        "f92823de4227811aa603c849d2495722c54d17d51b3a9df2ac804976daf258c3",
        "colour FDnCNN",
    ),
    "authors-fdncnn-grey": _authors(
        "FDnCNN_gray.mat", "0f1941edbb9181a0214f9144c3bda8669f9ff036a01c20c9b3c0bf56b2e85a4e", "grey FDnCNN"
    ),
}


def is_downloaded(name: str) -> bool:
    return any(entry.name == name and entry.tasks for entry in catalog.list_models())


def consent_question(name: str) -> str:
    """What to ask before a download that the user did not choose by name."""
    offer = DOWNLOADS[name]
    return f"Download {name} from GitHub ({offer.terms})? {offer.purpose}"


def download_model(name: str) -> str:
    """Fetch one of `DOWNLOADS` into the user's models, and return its name."""
    import pooch

    from grainless.models.loading import import_model

    if name not in DOWNLOADS:
        raise GrainlessError(f"{name} cannot be downloaded. Choose from {', '.join(DOWNLOADS)}.")
    catalog.place_for(name)
    offer = DOWNLOADS[name]
    pooch.get_logger().setLevel("WARNING")
    with tempfile.TemporaryDirectory() as folder:
        try:
            file = pooch.retrieve(offer.url, f"sha256:{offer.sha256}", "weights", folder)
        except OSError as error:
            raise GrainlessError(f"{name} could not be downloaded. Check the connection.") from error
        except ValueError as error:
            raise GrainlessError(
                f"The download of {name} has the wrong checksum, and was discarded."
            ) from error
        return import_model(Path(file), name, offer.tasks)
