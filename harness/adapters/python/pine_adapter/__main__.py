"""The command line: register the operators, then serve."""

import argparse
import importlib

from pine.operators import ensure_registered

from pine_adapter import serve


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m pine_adapter",
        description="Serve the installed pineapple-pine to pine-conform, on stdin and stdout.",
    )
    parser.add_argument(
        "--import",
        dest="modules",
        metavar="MODULE",
        action="append",
        default=[],
        help="import a module that registers your own operators (may be repeated)",
    )
    args = parser.parse_args()

    ensure_registered()
    for module in args.modules:
        try:
            importlib.import_module(module)
        except ImportError as error:
            parser.error(f"cannot import {module}: {error}")

    serve()


if __name__ == "__main__":
    main()
