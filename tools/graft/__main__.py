# SPDX-License-Identifier: GPL-2.0
"""Add truestack to a Linux source tree, take it out again, or write it as patches for one."""
import argparse
import sys
from pathlib import Path

from . import patches, payload, tree
from .hookfile import GraftError


def _act(args: argparse.Namespace) -> str:
    if args.patches:
        count = patches.write(args.tree, args.patches)
        return f"{count} patches are in {args.patches}. Apply them with git am."
    if args.undo:
        tree.ungraft(args.tree, payload.load())
        return f"{args.tree} is free of truestack."
    tree.graft(args.tree, payload.load())
    return f"Grafted. Now enable CONFIG_TRUESTACK or CONFIG_PMC in {args.tree}."


def main() -> None:
    parser = argparse.ArgumentParser(prog="graft", description=__doc__)
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--undo", action="store_true")
    action.add_argument("--patches", type=Path, metavar="DIR")
    parser.add_argument("tree", type=Path)
    args = parser.parse_args()
    try:
        outcome = _act(args)
    except tree.PartlyChanged as error:
        sys.exit(f"graft: {error}\ngraft: {args.tree} is partly changed: "
                 "remove the cause, and run the same command again")
    except (GraftError, OSError) as error:
        sys.exit(f"graft: {error}\ngraft: nothing was changed in {args.tree}")
    print(outcome)


main()
