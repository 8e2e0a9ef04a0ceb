# shellcheck shell=bash
# Set-up that ./start, tests/run and .ci/run share. Everything here writes to stderr.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

is_debian_12() {
    grep -qx 'ID=debian' /etc/os-release 2>/dev/null && grep -qx 'VERSION_ID="12"' /etc/os-release
}

# install_packages LIST...: installs the packages in those files that are missing.
install_packages() {
    local package wanted missing=()
    mapfile -t wanted < <(grep -hvE '^\s*(#|$)' "$@")
    if ! is_debian_12; then
        if [ ! -e "$root/build/release/build.ninja" ]; then
            echo "This is not Debian 12. If the build fails, install your system's versions of: ${wanted[*]}" >&2
        fi
        return
    fi
    local installed
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "${wanted[@]}" 2>/dev/null || true)
    for package in "${wanted[@]}"; do
        grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if [ "$(id -u)" != 0 ] && ! command -v sudo >/dev/null; then
        echo "Packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
        return 2
    fi
    echo "Installing: ${missing[*]}" >&2
    as_root apt-get update -qq >&2 </dev/null
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" \
        >&2 </dev/null
}

# configure [CMAKE_OPTION...]: prepares build/release, unless it is there and no option is given.
configure() {
    if [ $# -gt 0 ] || [ ! -e "$root/build/release/build.ninja" ]; then
        cmake -S "$root" --preset release "$@" >&2
    fi
}

# build TARGET: says nothing when there is nothing to do.
build() {
    cmake --build "$root/build/release" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$1" </dev/null |
        sed -uE '/^ninja: no work to do|Re-checking globbed directories/d' >&2
}
