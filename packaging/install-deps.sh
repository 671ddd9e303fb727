#!/bin/bash
# Installs the Debian or Ubuntu packages that building kwatch needs, and those of the make goals
# named as arguments:
#
#     packaging/install-deps.sh demo test lint
set -euo pipefail

build=(gcc g++ make libc6-dev libzstd-dev zlib1g-dev libyajl-dev libcsv-dev libsqlite3-dev
    libdw-dev libelf-dev libsodium-dev libunwind-dev libxxhash-dev ocl-icd-opencl-dev)
demo=(pocl-opencl-icd)
deb=(dpkg-dev)
test=("${demo[@]}" "${deb[@]}"
    bubblewrap
    clang
    clpeak
    git
    libcmocka-dev
    libjemalloc2
    libopenmpi-dev openmpi-bin
    man-db
    python3-numpy
    python3-pyopencl
    python3-pytest
    zstd
)
# Not every release has these. The tests that need them are skipped without.
test_where_available=(chromium chromium-driver chromium-sandbox libclang-rt-dev python3-selenium)
dist=(dpkg-dev python3)
case $(uname -m) in
x86_64) dist+=(gcc-aarch64-linux-gnu) ;;
aarch64) dist+=(gcc-x86-64-linux-gnu) ;;
esac
test_dist=("${dist[@]}" "${demo[@]}" bubblewrap git python3-pytest python3-venv qemu-user)
lint=(clang-format clang-tidy libcmocka-dev libopenmpi-dev mypy shellcheck)

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300 "$@"
}

# One broken third-party source fails the update, though the system's own lists did arrive.
update_once() {
    [ -n "${updated-}" ] || apt_get update || true
    updated=yes
}

installed() {
    dpkg-query -W -f '${db:Status-Status} ${Package} ${Architecture}\n' |
        awk -v ours="^($(dpkg --print-architecture)|all)$" \
            '$1 == "installed" && $3 ~ ours { print $2 }'
}

not_installed() {
    comm -23 <(printf '%s\n' "$@" | sort -u) <(installed | sort -u)
}

has_conda() {
    command -v micromamba mamba conda "${MAMBA_EXE-}" "${CONDA_EXE-}" >/dev/null
}

is_available() {
    [ -n "$(apt-cache madison "$1")" ]
}

install_packages() {
    local missing
    mapfile -t missing < <(not_installed "$@")
    [ ${#missing[@]} != 0 ] || return 0
    update_once
    apt_get install -y --no-install-recommends "${missing[@]}"
}

install_available() {
    local package available=()
    for package in $(not_installed "$@"); do
        update_once
        if is_available "$package"; then
            available+=("$package")
        else
            echo "This release has no $package."
        fi
    done
    [ ${#available[@]} = 0 ] || install_packages "${available[@]}"
}

# Older releases have it only in the package of Prometheus, which would start a server.
install_promtool() {
    command -v promtool >/dev/null && return
    update_once
    if is_available promtool; then
        install_packages promtool
    elif is_available prometheus; then
        local folder
        folder=$(mktemp -d)
        (cd "$folder" && apt-get -qq -o APT::Sandbox::User=root download prometheus)
        dpkg-deb -x "$folder"/prometheus_*.deb "$folder"
        as_root install "$folder/usr/bin/promtool" /usr/local/bin
        rm -r "$folder"
    fi
}

# Neither Debian 12 nor Ubuntu 24.04 has a package of ruff.
install_ruff() {
    command -v ruff >/dev/null && return
    local micromamba
    if micromamba=$(command -v micromamba); then
        as_root "$micromamba" create -q -y -p /opt/ruff -c conda-forge ruff
        as_root ln -sf /opt/ruff/bin/ruff /usr/local/bin/ruff
    else
        install_packages pipx python3-venv
        as_root env PIPX_HOME=/opt/pipx PIPX_BIN_DIR=/usr/local/bin pipx install ruff
    fi
}

# kwatch reads CPython's memory, which each release lays out anew. Without micromamba, the tests use
# the releases that they find.
install_pythons() {
    local micromamba release
    micromamba=$(command -v micromamba) || return 0
    for release in 3.9 3.10 3.11 3.12 3.13 3.14; do
        [ -x "/opt/pythons/$release/bin/python" ] ||
            as_root "$micromamba" create -q -y -p "/opt/pythons/$release" -c conda-forge \
                "python=$release" || echo "conda-forge gave no Python $release."
    done
}

if ! command -v apt-get >/dev/null; then
    echo "$0: this is not Debian or Ubuntu. Install what matches these: ${build[*]}" >&2
    exit 1
fi

packages=("${build[@]}")
for_tests=false
for_lint=false
for goal in "$@"; do
    case $goal in
    demo | bench) packages+=("${demo[@]}") ;;
    deb) packages+=("${deb[@]}") ;;
    dist) packages+=("${dist[@]}") ;;
    cuda-headers) has_conda || packages+=(python3-pip) ;;
    test-dist) packages+=("${test_dist[@]}") ;;
    test* | fuzz) packages+=("${test[@]}") && for_tests=true ;;
    lint* | format) packages+=("${lint[@]}") && for_lint=true ;;
    esac
done

install_packages "${packages[@]}"
if $for_tests; then
    install_available "${test_where_available[@]}"
    install_promtool
    install_pythons
fi
if $for_lint; then install_ruff; fi
