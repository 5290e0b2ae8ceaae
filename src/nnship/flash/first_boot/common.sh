# The steps that both forms of first boot share. The settings are variables above this text.
PATH=/usr/sbin:/usr/bin:/sbin:/bin:$PATH
failed=

# Runs a step to its first error. The later steps still run, since a board that can be reached can be mended.
step() {
    (set -e; "$1")
    # Not `||`, which would turn -e off inside the step.
    [ $? = 0 ] || failed="$failed $1"
}

has() { command -v "$1" >/dev/null; }

# Raspberry Pi OS ships an account that cannot log in, and a wizard that waits on the console to name it.
finish_account() {
    case $(getent passwd "$user") in */nologin | */false) usermod -s /bin/bash "$user" ;; esac
    for group in adm audio dialout gpio i2c input netdev plugdev render spi sudo users video; do
        if getent group $group >/dev/null; then usermod -a -G $group "$user"; fi
    done
    rm -f /etc/ssh/sshd_config.d/rename_user.conf
    systemctl disable userconfig.service 2>/dev/null || true
}

set_country() {
    [ -n "$country" ] || return 0
    mkdir -p /etc/modprobe.d
    echo "options cfg80211 ieee80211_regdom=$country" >/etc/modprobe.d/nnship-country.conf
    # A board with no radio fails each of these, and is none the worse.
    if has raspi-config; then raspi-config nonint do_wifi_country "$country" || true; fi
    if has iw; then iw reg set "$country" || true; fi
    if has rfkill; then rfkill unblock wifi || true; fi
    for saved in /var/lib/systemd/rfkill/*:wlan; do
        if [ -f "$saved" ]; then echo 0 >"$saved"; fi
    done
}

# It becomes a release that is not live. Only a passing smoke test makes one live.
install_bundle() {
    [ -n "$release" ] || return 0
    case $prefix in /*) ;; *) prefix=$(getent passwd "$user" | cut -d: -f6)/$prefix ;; esac
    [ ! -d "$prefix/releases/$release" ] || return 0
    new=$prefix/releases
    while [ ! -d "${new%/*}/" ]; do new=${new%/*}; done
    work=$prefix/releases/.first-boot
    rm -rf "$work"
    mkdir -p "$work"
    chown -R "$user:" "$new"
    tar -xzmf "$boot/nnship/bundle.tar.gz" -C "$work" --strip-components 1
    tar -xf "$boot/nnship/release.tar" -C "$work"
    [ "$(cd "$work" && sh "$verify")" = "$verified" ]
    chown -hR "$user:" "$work"
    sync
    mv "$work" "$prefix/releases/$release"
    rm "$boot/nnship/bundle.tar.gz" "$boot/nnship/release.tar"
}

# FAT has no permissions, so anyone on the board could read the host key there.
erase() {
    shred -n 0 -z "$1" 2>/dev/null || true
    rm -f "$1"
}

# `flash --wait` reads this.
report() {
    mkdir -p "${outcome%/*}"
    sync
    echo "$instance${failed}" >"$outcome.new"
    mv "$outcome.new" "$outcome"
    sync
}
