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
    clang libclang-rt-dev
    clpeak
    git
    libcmocka-dev
    libopenmpi-dev openmpi-bin
    man-db
    python3-numpy
    python3-pyopencl
    python3-pytest
    python3-selenium
    python3-zstandard
    zstd
)
lint=(clang-format clang-tidy libcmocka-dev libopenmpi-dev mypy shellcheck)

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_packages() {
    local installed package missing=()
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
    for package in "$@"; do
        grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
    done
    [ ${#missing[@]} != 0 ] || return 0

    echo "Installing ${missing[*]}"
    local apt=(as_root env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
    # One broken third-party source fails the update, though the system's own lists did arrive.
    "${apt[@]}" update || true
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

is_offered() {
    apt-cache show "$1" 2>/dev/null | grep -q '^Package:'
}

# Debian 12 has promtool only in the package of the server, which installing would start.
install_promtool() {
    command -v promtool >/dev/null && return
    local folder
    folder=$(mktemp -d)
    (cd "$folder" && apt-get -q download prometheus && dpkg-deb -x prometheus_*.deb .)
    as_root install "$folder/usr/bin/promtool" /usr/local/bin/
    rm -r "$folder"
}

# For the tests of the HTML page and of the metrics, which are skipped without them. Ubuntu has
# Chromium only as a snap.
install_checkers() {
    if is_offered chromium; then install_packages chromium chromium-driver fonts-dejavu-core; fi
    if is_offered promtool; then
        install_packages promtool
    elif is_offered prometheus; then
        install_promtool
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

if ! command -v apt-get >/dev/null; then
    echo "$0: this is not Debian or Ubuntu. Install what matches these: ${build[*]}" >&2
    exit 1
fi

packages=("${build[@]}")
needs_ruff=false
for goal in "$@"; do
    case $goal in
    demo | bench) packages+=("${demo[@]}") ;;
    deb) packages+=("${deb[@]}") ;;
    test*) packages+=("${test[@]}") ;;
    lint* | format)
        packages+=("${lint[@]}")
        needs_ruff=true
        ;;
    esac
done

mapfile -t packages < <(printf '%s\n' "${packages[@]}" | sort -u)
install_packages "${packages[@]}"
if [[ " $*" == *" test"* ]]; then install_checkers; fi
if $needs_ruff; then install_ruff; fi
