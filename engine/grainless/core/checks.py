"""Refusing a setting that is out of bounds, in a sentence for the user."""

from collections.abc import Collection
from numbers import Real

from grainless.core.errors import GrainlessError


def check_range(name: str, value: object, least: float, most: float) -> None:
    if not (isinstance(value, Real) and least <= float(value) <= most):
        raise GrainlessError(f"The {name} must be a number from {least} to {most}, not {value!r}.")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        raise GrainlessError(f"The {name} must be one of {', '.join(map(str, choices))}, not {value!r}.")
