"""The steps of a restoration, in the order that they run."""

from enum import StrEnum

from grainless.core.errors import GrainlessError


class Step(StrEnum):
    """Its value is its name in the command, the library and stored files.

    Denoising comes first, since deblocking changes noise into a kind that a denoiser has not seen.
    """

    DENOISE = "denoise", "photo", True
    DEBLOCK = "deblock", "deblock", True
    SHARPEN = "sharpen", "sharpen", False
    UPSCALE = "upscale", "upscale", False

    default_model: str
    is_automatic: bool
    """Whether Auto may turn it on."""

    def __new__(cls, name: str, default_model: str, is_automatic: bool) -> "Step":
        step = str.__new__(cls, name)
        step._value_, step.default_model, step.is_automatic = name, default_model, is_automatic
        return step

    @classmethod
    def named(cls, name: object) -> "Step":
        for step in cls:
            if step == name:
                return step
        raise GrainlessError(f"The task must be one of {', '.join(cls)}, not {name!r}.")

    @property
    def label(self) -> str:
        return self.capitalize()

    @property
    def enlarges(self) -> bool:
        return self is Step.UPSCALE
