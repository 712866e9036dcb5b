# Fedora keeps libibnetdisc inside infiniband-diags, so everything here has a path of its own, and
# ld.so.conf.d makes the loader prefer this library.
%global private_libdir %{_libdir}/%{name}

# rdma-core 43 changed the structs and kept the SONAME. Build --with old_layout for 42 and older.
%bcond_with old_layout

%global make_variables prefix=%{_prefix} libdir=%{private_libdir} includedir=%{_includedir}/%{name} man3ext=.3rs

Name:           ibnetdisc-rs
Version:        0.2.0
Release:        1%{?dist}
Summary:        InfiniBand fabric discovery library, written in Rust
License:        MIT OR Apache-2.0
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  cargo >= 1.85
BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig(libibmad)
BuildRequires:  pkgconfig(libibumad)
BuildRequires:  systemd-rpm-macros
%if %{with old_layout}
%global nodedesc_size 64
Requires:       infiniband-diags%{?_isa} < 43
%else
%global nodedesc_size 65
Requires:       infiniband-diags%{?_isa} >= 43
%endif

%description
It maps the nodes, ports and cables of an InfiniBand subnet. While it is
installed, programs such as ibnetdiscover and iblinkinfo run on it instead of
rdma-core's libibnetdisc.

%package devel
Summary:        Development files for %{name}
Requires:       %{name}%{?_isa} = %{version}-%{release}
Requires:       pkgconfig(libibmad)
Requires:       pkgconfig(libibumad)

%description devel
The headers, static library and manual pages. To use them, add
%{private_libdir}/pkgconfig to PKG_CONFIG_PATH.

%package -n ibnd
# It has no scriptlet for installation, so that no preset enables the service.
Summary:        Check an InfiniBand fabric's cables, routes and counters

%description -n ibnd
ibnd maps an InfiniBand subnet, or reads a saved map, and names the cable,
route or port that is wrong. It can serve the ports' counters to Prometheus,
from a service that is not enabled by default.

%prep
%autosetup

%build
%set_build_flags
if [ "$(build-aux/nodedesc-size)" != %{nodedesc_size} ]; then
    echo "This rdma-core has the other layout: build --with old_layout for 42 and older only." >&2
    exit 1
fi
%make_build

%install
%set_build_flags
%make_install %{make_variables}
mkdir -p %{buildroot}%{_sysconfdir}/ld.so.conf.d
echo %{private_libdir} >%{buildroot}%{_sysconfdir}/ld.so.conf.d/%{name}-%{_arch}.conf

%post -p /sbin/ldconfig
%postun -p /sbin/ldconfig

%preun -n ibnd
%{?systemd_preun:%systemd_preun ibnd-watch.service}

%postun -n ibnd
%{?systemd_postun_with_restart:%systemd_postun_with_restart ibnd-watch.service}

%files
%license LICENSE-APACHE LICENSE-MIT
%config %{_sysconfdir}/ld.so.conf.d/%{name}-%{_arch}.conf
%dir %{private_libdir}
%{private_libdir}/libibnetdisc.so.5*

%files devel
%{_includedir}/%{name}
%{private_libdir}/libibnetdisc.a
%{private_libdir}/libibnetdisc.so
%{private_libdir}/pkgconfig
%{_mandir}/man3/*

%files -n ibnd
%license LICENSE-APACHE LICENSE-MIT
%{_bindir}/ibnd
%{_datadir}/bash-completion/completions/ibnd
%{_datadir}/fish/vendor_completions.d/ibnd.fish
%{_datadir}/zsh/site-functions/_ibnd
%{_datadir}/ibnd
%{_mandir}/man1/ibnd*.1*
%{_prefix}/lib/systemd/system/ibnd-watch.service

%changelog
* Sat Jan 02 2027 Ibnetdisc maintainers <maintainers@users.noreply.ibnetdisc.example> - 0.2.0-1
- See CHANGELOG.md, which has the upgrade steps

* Fri Jan 01 2027 Ibnetdisc maintainers <maintainers@users.noreply.ibnetdisc.example> - 0.1.0-1
- First release
