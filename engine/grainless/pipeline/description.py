"""Saying what was done to a picture."""

from collections.abc import Sequence

from grainless.core.settings import Settings
from grainless.core.steps import Step
from grainless.pipeline.layers import Layer


def describe(layers: Sequence[Layer], settings: Settings, is_halftone: bool) -> str:
    if not layers:
        return "unchanged, as its dots are the picture" if is_halftone else "unchanged"
    return "; ".join(", ".join(_facts(layer, settings)) for layer in layers)


def _facts(layer: Layer, settings: Settings) -> list[str]:
    stage, step = layer.stage, layer.stage.step
    facts = [f"{step} (auto)" if settings.is_left_to_auto(step) else str(step), f"model {stage.model.name}"]
    if step.enlarges:
        facts.append(f"scale {stage.scale}")
    if stage.noise is not None:
        facts.append(f"noise level {stage.noise:g}")
        if stage.found_noise is not None:
            facts[-1] += f" (auto{settings.noise_offset:+g})" if settings.noise_offset else " (auto)"
    brightness, colour = layer.strengths
    facts.append(f"strength {brightness:.3g}")
    if colour != brightness:
        facts.append(f"colour strength {colour:.3g}")
    if step is Step.DENOISE and settings.grain:
        facts.append(f"grain {settings.grain:g}")
    if layer.mask:
        facts.append("masked")
    return facts
