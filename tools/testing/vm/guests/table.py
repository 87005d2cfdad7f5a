# SPDX-License-Identifier: GPL-2.0
"""The guests, and the variants of their kernels."""
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Guest:
    name: str  # Debian's name for the architecture
    arch: str  # the kernel's
    triple: str
    fragments: tuple[str, ...]  # under configs/, after "common"
    qemu: str
    board: str
    cpu: str
    console: str
    image: str = "vmlinux"
    memory: str = "1G"
    has_debian: bool = True  # otherwise the root is empty, and programs must be static
    more_packages: tuple[str, ...] = ()
    runs_on: str = ""  # the guest whose 64-bit kernel it boots

    @property
    def kernel(self) -> "Guest":
        return GUESTS[self.runs_on] if self.runs_on else self

    @property
    def cc(self) -> str:
        return f"{self.triple}-gcc"

    @property
    def toolchain(self) -> tuple[str, ...]:
        """The host's packages that compile for this guest."""
        if self.name == "amd64":
            return ("gcc", "libc6-dev", *self.more_packages)
        return (f"gcc-{self.triple}", f"libc6-dev-{self.name}-cross", *self.more_packages)


_DISTRIBUTION = ("bpf", "huge-pages", "server", "file-systems")
_AMD64 = Guest("amd64", "x86", "x86_64-linux-gnu", (*_DISTRIBUTION, "x86"), "x86_64",
               "pc", "Nehalem", "ttyS0")
_ARM64 = Guest("arm64", "arm64", "aarch64-linux-gnu",
               (*_DISTRIBUTION, "arm64", "little-endian"), "aarch64",
               "virt,gic-version=3", "cortex-a72", "ttyAMA0", image="arch/arm64/boot/Image")
_MIPS64EL = Guest("mips64el", "mips", "mips64el-linux-gnuabi64",
                  ("huge-pages", "mips", "mips64r2", "little-endian"), "mips64el", "malta", "5KEf",
                  "ttyS0")
_PPC64EL = Guest("ppc64el", "powerpc", "powerpc64le-linux-gnu",
                 ("bpf", "huge-pages", "server", "powerpc", "little-endian"), "ppc64",
                 "pseries,x-vof=on,cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,"
                 "cap-ccf-assist=off", "power9", "hvc0")

GUESTS = {guest.name: guest for guest in (
    _AMD64,
    _ARM64,
    replace(_AMD64, name="i386", triple="i686-linux-gnu", runs_on="amd64"),
    replace(_ARM64, name="armhf", triple="arm-linux-gnueabihf", runs_on="arm64"),
    _MIPS64EL,
    Guest("mipsel", "mips", "mipsel-linux-gnu", ("mips", "mips32r2", "little-endian"),
          "mipsel", "malta", "24Kf", "ttyS0"),
    _PPC64EL,
    Guest("mips", "mips", "mips-linux-gnu", ("mips", "mips32r2", "big-endian"),
          "mips", "malta", "24Kf", "ttyS0", has_debian=False),
    replace(_MIPS64EL, name="mips64", triple="mips64-linux-gnuabi64", qemu="mips64",
            fragments=("bpf", "mips", "mips64r2", "big-endian"), has_debian=False,
            more_packages=("gcc-multilib-mips64-linux-gnuabi64",)),
    replace(_MIPS64EL, name="mips64r6el", triple="mipsisa64r6el-linux-gnuabi64", cpu="I6400",
            fragments=("mips", "mips64r6", "little-endian"), has_debian=False,
            more_packages=("gcc-multilib-mipsisa64r6el-linux-gnuabi64",)),
    replace(_PPC64EL, name="ppc64", triple="powerpc64-linux-gnu",
            fragments=("bpf", "powerpc", "big-endian", "ppc32-tasks"), has_debian=False,
            more_packages=("gcc-multilib-powerpc64-linux-gnu",)),
)}

# More fragments for a guest's kernel. Each variant has a build tree of its own.
VARIANTS = {
    "orc": ("orc",),
    "acpi": ("acpi",),
    "debug": ("file-systems", "debug"),
    "kasan": ("file-systems", "debug", "kasan"),
    "kcsan": ("kcsan",),
}
# For make, as it builds a variant's kernel. KCSAN would report Linux's own races by the hundred,
# so it instruments only the module, which is built apart.
VARIANT_VARIABLES = {"kcsan": ("KCSAN_SANITIZE=n",)}
