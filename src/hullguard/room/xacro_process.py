"""Expands xacro, as a program of its own: the library keeps global state, and an expression can run for ever.

It reads a request as JSON, and prints the URDF. It imports nothing of Hullguard, so that it starts quickly.
"""

import json
import sys
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

import xacro
from xacro.substitution_args import ArgException
from xacrodoc import XacroDoc, packages


def main(text: str, path: str, args: dict[str, str], named: dict[str, str], shelves: list[str]) -> None:
    unused, registered = args.keys() - {"name"}, packages.get_path

    class Arguments(dict[str, str]):
        def __contains__(self, name: Any) -> bool:
            unused.discard(name)
            return super().__contains__(name)

        def __getitem__(self, name: str) -> str:
            unused.discard(name)
            return super().__getitem__(name)

    def find(package: str) -> str:
        try:
            return registered(package)
        except packages.PackageNotFoundError:
            found = (str(folder) for shelf in shelves if (folder := Path(shelf, package)).is_dir())
            return next(found, None) or sys.exit(
                f'it needs the package {package}. Name its folder: packages = {{ {package} = "FOLDER" }}'
            )

    packages.walk_up_from(path)
    packages.update_package_cache(named)
    packages.get_path = find
    xacro.init_stacks(path)  # so that includes are found beside the file
    try:
        print(XacroDoc.from_string(text, Arguments(args), resolve_packages=False).dom.toxml())
    except Exception as error:  # an expression can raise anything
        sys.exit(f"in {Path(xacro.filestack[-1]).name}, {_explained(error)}")
    if unused:
        sys.exit(f"it has no argument {min(unused)!r}. Check the spelling in xacro_args")


def _explained(error: Exception) -> str:
    cause = error
    while getattr(cause, "exc", None):
        cause = cause.exc  # type: ignore[attr-defined]
    if isinstance(cause, ArgException):
        return f'the argument {cause} has no value. Give it one: xacro_args = {{ {cause} = "VALUE" }}'
    if isinstance(cause, OSError):
        return f"the file {cause.filename} can't be opened. Check xacro_args and packages"
    if isinstance(cause, RecursionError):
        return "macros or includes are nested too deeply. Check that none calls itself"
    if isinstance(cause, ExpatError):
        return f"line {cause.lineno} is not valid XML, or has a prefix that no xmlns declares"
    return f"a macro or an expression fails ({' '.join(str(error).split())[:300]}). Check it, and xacro_args"


if __name__ == "__main__":
    main(**json.load(sys.stdin))
