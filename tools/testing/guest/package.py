# SPDX-License-Identifier: GPL-2.0
"""Build the packages from a fresh clone, then install, use and remove them in an amd64 guest."""
import argparse
import shutil
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from graft.payload import PROJECT
from testing import workloads
from testing.runner import tap
from testing.vm.guests import host

from . import installed, reach, recording, secure_boot
from .installed import KERNEL
from .recording import Recording

STOCK_PERCENT_AT_MOST = 1
PREVIOUS_RELEASE = "c366787"  # 0.2.0
# All but the last are functions of scripts/package, and share one boot.
PARTS = ("upgrade", "use", "pictures", "kernels", "settings", "removal", "rpm", "secure-boot")
# The frames that a service's picture must have one above the other. They follow from its source.
SLOW_PATHS = {"cxx": ("main", "shop::serve", "shop::Cart::total", "shop::slow_discount"),
              "java": ("Shop.serve", "Shop.total", "Shop.slowDiscount")}
SLOW_PERCENT_AT_LEAST = 50


def _build_previous(result: Path) -> None:
    """Write the previous release's package, and its module for the kernel."""
    host.install("git", "make")
    host.progress("building the previous release")
    result.mkdir()
    with host.scratch() as work:
        host.run("git", "archive", f"--output={work}/source.tar", PREVIOUS_RELEASE, cwd=PROJECT)
        host.run("tar", "-xf", "source.tar", cwd=work)
        host.run("make", f"-j{host.JOBS}", "deb", "module", f"KDIR={KERNEL.headers}", cwd=work)
        shutil.copy(next(work.glob("dist/*.deb")), result / "old.deb")
        shutil.copy(work / "truestack.ko", result / "old.ko")


def previous() -> Path:
    return host.cached(host.CACHE / "releases" / f"{PREVIOUS_RELEASE}-{KERNEL.headers.name}",
                       _build_previous)


def _build_services(directory: Path) -> None:
    host.install("g++", "openjdk-17-jdk-headless")
    directory.mkdir()
    host.run("g++", "-O2", "-Wall", "-Werror", workloads.PROGRAMS / "shop.cc",
             "-o", directory / "shop")
    host.run("javac", "-d", directory, workloads.PROGRAMS / "Shop.java")


class Box(NamedTuple):
    title: str
    x: float
    y: float
    width: float


def _slow_percent(picture: Path, path: tuple[str, ...]) -> float:
    """Return how much of a flame graph's width has boxes with these names, each on the last."""
    boxes = [Box(group.findtext("{*}title", ""), *map(float, itemgetter("x", "y", "width")(
                 rect.attrib)))
             for group in ElementTree.parse(picture).iterfind(".//{*}g")
             for rect in group.findall("{*}rect")]

    def has_path(top: Box) -> bool:
        below = sorted((box for box in boxes if box.y >= top.y
                        and box.x < top.x + top.width / 2 < box.x + box.width),
                       key=attrgetter("y"))
        return len(below) >= len(path) and all(name in box.title
                                               for name, box in zip(reversed(path), below))

    slow = sum(box.width for box in boxes if path[-1] in box.title and has_path(box))
    return 100 * slow / max(box.width for box in boxes)


def _check_pictures(writer: tap.Writer, share: Path, kept: Path | None) -> None:
    for service, path in SLOW_PATHS.items():
        for place in ("host", "container"):
            picture = share / f"{service}-{place}.svg"
            percent = _slow_percent(picture, path) if picture.exists() else 0
            writer.check(percent >= SLOW_PERCENT_AT_LEAST,
                         f"{picture.name} has {' > '.join(path)} in {percent:.1f}% of its width")
            if kept and picture.exists():
                shutil.copy(picture, kept)


def _check_stock_chains(writer: tap.Writer, share: Path) -> None:
    stock = Recording(share, "removed")
    # The loader has frame pointers, and its share of the samples varies without icount.
    stock.chains = [chain for chain in stock.chains if not chain or "/ld-" not in chain[0].file]
    writer.check(bool(stock.chains) and stock.whole_percent <= STOCK_PERCENT_AT_MOST,
                 f"the stock chains are back: {stock.whole_percent:.2f}% reach the start")


def _check_in_guest(writer: tap.Writer, packages: dict[str, Path], parts: list[str],
                    args: argparse.Namespace) -> None:
    with recording.share() as share:
        installed.fill(share, packages)
        if {"upgrade", "settings"} & set(parts):
            shutil.copytree(previous(), share, dirs_exist_ok=True)
        if "pictures" in parts:
            _build_services(share / "services")
        version = host.run("dpkg-deb", "--field", packages["deb"], "Version").strip()
        installed.run_script(writer, installed.guest(), [
            "env", f"VERSION={version}", f"PROGRAMS={' '.join(reach.PROGRAMS)}",
            f"PRECOMPILED={'yes' * args.precompiled}", "./package", *parts], share)
        for program in reach.PROGRAMS if "use" in parts else ():
            reach.report(writer, program, Recording(share, program))
        if "pictures" in parts:
            _check_pictures(writer, share, args.pictures)
        if "removal" in parts:
            _check_stock_chains(writer, share)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/python testing.guest.package", description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--precompiled", action="store_true",
                        help="give DKMS the module in the upgrade too, to save most of the time")
    parser.add_argument("--pictures", metavar="DIR", type=Path, help="keep the flame graphs there")
    args = parser.parse_args()
    if args.pictures and not args.pictures.is_dir():
        parser.error(f"'{args.pictures}' is not a directory")
    parts = [part for part in PARTS if part in (args.only or PARTS)]

    host.install("lintian")
    writer = tap.Writer()
    with host.scratch() as work:
        packages = installed.build_packages(work, "deb", *["rpm"] * ("rpm" in parts))
        tags = host.run("lintian", "--allow-root", "--fail-on=none", packages["deb"])
        writer.check(not tags, "lintian has nothing to say", tags)
        if in_one_boot := [part for part in parts if part != "secure-boot"]:
            _check_in_guest(writer, packages, in_one_boot, args)
        if "secure-boot" in parts:
            secure_boot.check(writer, packages)
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
