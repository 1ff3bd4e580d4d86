"""Turns the failures of other people's code into errors. A failed source must never look like an empty room."""

import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType

import numpy as np

from hullguard.core.arrays import Array
from hullguard.errors import HullguardError, ModelError


@contextmanager
def reported(model: object, problem: str) -> Iterator[None]:
    try:
        yield
    except HullguardError:
        raise
    except Exception as error:  # runtimes and users' classes raise anything
        cause = " ".join(str(error).split())[:400]
        raise ModelError(f"{model}: {problem} ({type(error).__name__}: {cause})") from error


def check_finite(outputs: Iterable[Array], model: object) -> None:
    if not all(np.isfinite(output).all() for output in outputs):
        raise not_finite(model)


def not_finite(model: object) -> ModelError:
    return ModelError(f"{model}: gave NaN or infinite numbers. Are its weights damaged?")


def import_extra(module: str, extra: str, model: object) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise ModelError(f"{model}: needs the {extra} extra. In Hullguard's folder: pip install '.[{extra}]'") from None
