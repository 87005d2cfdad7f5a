# SPDX-License-Identifier: GPL-2.0
"""Add truestack to a Linux source tree, or take it out again."""
import argparse
import sys
from pathlib import Path

from . import payload, tree
from .hookfile import GraftError


def main() -> None:
    parser = argparse.ArgumentParser(prog="graft", description=__doc__)
    parser.add_argument("--undo", action="store_true")
    parser.add_argument("tree", type=Path)
    args = parser.parse_args()
    try:
        if args.undo:
            tree.ungraft(args.tree)
            print(f"{args.tree} is free of truestack.")
        else:
            tree.graft(args.tree, payload.load())
            print(f"Grafted. Now enable CONFIG_TRUESTACK or CONFIG_PMC in {args.tree}.")
    except (GraftError, OSError) as error:
        sys.exit(f"graft: {error}\ngraft: nothing was changed")


main()
