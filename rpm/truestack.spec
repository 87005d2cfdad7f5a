# SPDX-License-Identifier: GPL-2.0
# "make rpm" builds this in place.

%global debug_package %{nil}
# The scripts among the module's sources run where DKMS does.
%global __brp_mangle_shebangs %{nil}

Name:           truestack-dkms
Version:        0.3.0
Release:        1%{?dist}
Summary:        Exact user call chains for perf and BPF (DKMS module)
License:        GPL-2.0-only
ExclusiveArch:  x86_64 aarch64 ppc64le
BuildRequires:  gcc make pkgconfig(libdw) pkgconfig(libelf)
Requires:       dkms kmod util-linux
Recommends:     binutils flamegraph perf

%description
The kernel builds the call chains of "perf record -g" and of BPF's stack
helpers from frame pointers, which most programs do not keep. This module
finds each caller by reading the machine code, so programs need no frame
pointers, unwind tables, symbols or rebuild.

It is loaded at installation and at boot; removing the package restores the
kernel's own call chains. The truestack command draws flame graphs, and shows
whether the module is working.

%build
%{?set_build_flags}
make %{?_smp_mflags} command

%install
make install install-dkms install-service DESTDIR=%{buildroot} prefix=%{_prefix}

# This runs after an older version's %%preun. That version's module serves until here.
%posttrans
dkms install -m truestack -v %{version} || :
systemd-detect-virt --quiet --chroot 2>/dev/null || %{_prefix}/libexec/truestack/load

%preun
# The service holds the module.
[ "$1" != 0 ] || systemctl disable --now truestack-python.service 2>/dev/null || :
if [ "$1" = 0 ] && [ -e /sys/module/truestack/initstate ] && ! rmmod truestack; then
	echo "truestack stays loaded until the next boot." >&2
fi
dkms remove -m truestack -v %{version} --all || :

%files
%license COPYING
%doc docs/install.md docs/python.md docs/usage.md
%{_bindir}/truestack
%{_prefix}/lib/modules-load.d/truestack.conf
%{_prefix}/lib/systemd/system/truestack-python.service
%{_prefix}/libexec/truestack
%{_prefix}/src/truestack-%{version}
%{_datadir}/bash-completion/completions/truestack
%{_mandir}/man1/truestack.1*
%{_mandir}/man1/truestack-python.1*
