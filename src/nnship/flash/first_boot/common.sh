# The steps that the forms of first boot share. The settings are variables above this text.
PATH=/usr/sbin:/usr/bin:/sbin:/bin:$PATH
failed=
shell=/bin/bash
[ -x $shell ] || shell=/bin/sh

# Runs a step to its first error. The later steps still run, since a board that can be reached can be mended.
step() {
    (set -e; "$1")
    # Not `||`, which would turn -e off inside the step.
    [ $? = 0 ] || failed="$failed $1"
}

has() { command -v "$1" >/dev/null; }
is_enabled() { systemctl is-enabled --quiet "$1" 2>/dev/null; }
restart() { for unit; do systemctl --no-block try-restart "$unit" 2>/dev/null || true; done; }

# printf is built into the shell, so no secret is ever a program's argument.
put() {
    mkdir -p "${2%/*}"
    rm -f "$2"
    (umask 077; printf '%s\n' "$3" >"$2")
    chmod "$1" "$2"
}

# Raspberry Pi OS ships an account that cannot log in, and a wizard that waits on the console to name it.
finish_account() {
    case $(getent passwd "$user") in */nologin | */false) usermod -s $shell "$user" ;; esac
    for group in adm audio dialout gpio i2c input netdev plugdev pwm render spi spidev sudo users video; do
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

# The name of the first radio, such as wlan0 or wlP2p33s0. Its driver may still be loading.
radio() {
    for _ in $(seq 20); do
        for folder in /sys/class/net/*/phy80211 /sys/class/net/*/wireless; do
            if [ -e "$folder" ]; then basename "${folder%/*}"; return; fi
        done
        sleep 1
    done
}

join_wifi() {
    [ -n "$network_manager" ] || return 0
    if is_enabled NetworkManager.service; then
        put 600 /etc/NetworkManager/system-connections/nnship-wifi.nmconnection "$network_manager"
        state=/var/lib/NetworkManager/NetworkManager.state
        if [ -f $state ]; then sed -i 's/^WirelessEnabled=.*/WirelessEnabled=true/' $state; fi
        restart NetworkManager.service
    elif has netplan; then
        name=$(radio)
        [ "${name:=wlan0}" != "${joined_on:-}" ] || return 0
        put 600 /etc/netplan/90-nnship-wifi.yaml "network: {version: 2, wifis: {\"$name\": $netplan}}"
        # Not `netplan apply`, which waits for services that may be waiting for this one.
        netplan generate
        systemctl daemon-reload
        systemctl --no-block start "netplan-wpa-$name.service"
        restart systemd-networkd.service
    else
        put 600 /etc/wpa_supplicant/wpa_supplicant.conf "$wpa_supplicant"
        # Otherwise, as on Raspberry Pi OS 11, dhcpcd reads that file.
        is_enabled systemd-networkd.service && has wpa_supplicant || return 0
        name=$(radio)
        ln -sf wpa_supplicant.conf "/etc/wpa_supplicant/wpa_supplicant-${name:=wlan0}.conf"
        put 644 /etc/systemd/network/80-nnship-wifi.network "$(printf '[Match]\nName=%s\n[Network]\nDHCP=yes' "$name")"
        systemctl enable "wpa_supplicant@$name.service"
        systemctl --no-block start "wpa_supplicant@$name.service"
        restart systemd-networkd.service
    fi
}

# `flash --wait` looks for HOSTNAME.local. Without Avahi, as on Ubuntu Server, systemd-resolved can answer to it.
answer_mdns() {
    if has avahi-daemon || ! is_enabled systemd-resolved.service; then return 0; fi
    put 644 /etc/systemd/resolved.conf.d/nnship-mdns.conf "$(printf '[Resolve]\nMulticastDNS=yes')"
    for file in /run/systemd/network/*.network /etc/systemd/network/*.network /lib/systemd/network/*wired.network; do
        if [ -f "$file" ]; then
            put 644 "/etc/systemd/network/${file##*/}.d/nnship-mdns.conf" "$(printf '[Network]\nMulticastDNS=yes')"
        fi
    done
    if is_enabled NetworkManager.service; then
        put 644 /etc/NetworkManager/conf.d/nnship-mdns.conf "$(printf '[connection]\nconnection.mdns=2')"
    fi
    restart systemd-networkd.service systemd-resolved.service NetworkManager.service
}

# It becomes a release that is not live. Only a passing smoke test makes one live.
install_bundle() {
    [ -n "$release" ] || return 0
    card=$boot/nnship
    if [ -f "$in_the_root/nnship/bundle.tar.gz" ]; then card=$in_the_root/nnship; fi
    case $prefix in /*) ;; *) prefix=$(getent passwd "$user" | cut -d: -f6)/$prefix ;; esac
    [ ! -d "$prefix/releases/$release" ] || return 0
    new=$prefix/releases
    while [ ! -d "${new%/*}/" ]; do new=${new%/*}; done
    work=$prefix/releases/.first-boot
    rm -rf "$work"
    mkdir -p "$work"
    chown -R "$user:" "$new"
    tar -xzmf "$card/bundle.tar.gz" -C "$work" --strip-components 1
    tar -xf "$card/release.tar" -C "$work"
    [ "$(cd "$work" && sh "$verify")" = "$verified" ]
    chown -hR "$user:" "$work"
    sync
    mv "$work" "$prefix/releases/$release"
    rm "$card/bundle.tar.gz" "$card/release.tar"
}

# Only a release with a service has that script. Lingering starts the account's systemd at each boot, with no login.
start_service() {
    case $prefix in /*) ;; *) prefix=$(getent passwd "$user" | cut -d: -f6)/$prefix ;; esac
    [ -f "$prefix/releases/$release/$first_start" ] && [ ! -e "$prefix/current" ] || return 0
    put 644 "/var/lib/systemd/linger/$user" ''
    cd "$prefix/releases/$release"
    runuser -u "$user" -- sh "$first_start"
    systemctl --no-block restart "user@$(id -u "$user").service" 2>/dev/null || true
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
