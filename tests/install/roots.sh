# shellcheck shell=bash disable=SC2154
# Minimal Debian roots for check.sh, which sets $work and $mirror and runs in a mount namespace of its own.

# The Debian 12 source that this machine's apt uses.
own_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | sed -n 1p
}

# share FOLDER PATH [ro]: shows a folder of this machine at a path in the root.
share() {
    mkdir -p "$system$2"
    mount --bind -o "${3:-rw}" "$1" "$system$2"
}

# new_root NAME: makes $system a fresh root with an ordinary user. The bootstrap and apt's downloads are kept.
new_root() {
    if [ ! -d "$work/base" ]; then
        rm -rf --one-file-system "$work/base.part"
        debootstrap --variant=minbase bookworm "$work/base.part" "$mirror" >"$work/debootstrap.log"
        mv "$work/base.part" "$work/base"
    fi
    system=$work/$1
    rm -rf --one-file-system "$system"
    cp -a "$work/base" "$system"
    mkdir -p "$work/downloads"
    share "$work/downloads" /var/cache/apt/archives
    mount -t proc proc "$system/proc"
    mount -t devpts -o newinstance,ptmxmode=666 devpts "$system/dev/pts"
    mount -t tmpfs tmpfs "$system/dev/shm"
    cp /etc/resolv.conf /etc/hosts "$system/etc"
    echo "deb $mirror bookworm main" >"$system/etc/apt/sources.list"
    apt-config dump Acquire::http Acquire::https Acquire::Check-Valid-Until Acquire::Check-Date \
        >"$system/etc/apt/apt.conf.d/50caller"
    echo force-unsafe-io >"$system/etc/dpkg/dpkg.cfg.d/throwaway"
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$system/usr/sbin/policy-rc.d"
    as_administrator useradd --create-home --uid 1000 user
    as_administrator apt-get update -qq
}

as_administrator() {
    chroot "$system" env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@" </dev/null
}

# as_user [NAME=VALUE...] COMMAND...: runs in the user's home folder, with nothing of the caller's environment.
as_user() {
    chroot --userspec=1000:1000 "$system" env -i -C /home/user PATH=/usr/bin HOME=/home/user USER=user LANG=C.UTF-8 \
        "${user_environment[@]}" "$@" </dev/null
}

# give_to_user FILE NAME: copies it into the user's home folder.
give_to_user() {
    cp -rL "$1" "$system/home/user/$2"
    chown -R 1000:1000 "$system/home/user/$2"
}
