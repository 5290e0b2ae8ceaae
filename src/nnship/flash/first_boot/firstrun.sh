# systemd runs this once, because cmdline.txt says so, and then reboots.

set_hostname() {
    echo "$hostname" >/etc/hostname
    touch /etc/hosts
    sed -i '/^127\.0\.1\.1[[:space:]]/d' /etc/hosts
    if [ -n "$(tail -c 1 /etc/hosts)" ]; then echo >>/etc/hosts; fi
    printf '127.0.1.1\t%s\n' "$hostname" >>/etc/hosts
}

# The image's first account is renamed, so that no second one is left with a well-known password.
make_account() {
    first=$(getent passwd 1000 | cut -d: -f1)
    if [ -n "$first" ] && [ -x /usr/lib/userconf-pi/userconf ] && ! getent passwd "$user" | grep -qv ':1000:'; then
        # It also ends the desktop's wizard. What it leaves undone is done below.
        /usr/lib/userconf-pi/userconf "$user" '' || true
        first=$(getent passwd 1000 | cut -d: -f1)
    fi
    if getent passwd "$user" >/dev/null; then
        :
    elif [ -n "$first" ]; then
        usermod -l "$user" -d "/home/$user" -m "$first"
        groupmod -n "$user" "$first" || true
    elif getent group "$user" >/dev/null; then
        useradd -m -s /bin/bash -g "$user" "$user"
    else
        useradd -m -s /bin/bash -U "$user"
    fi
    # No password matches this, yet unlike a locked account it may log in with a key.
    usermod -p '*' "$user"
    put 440 /etc/sudoers.d/010_nnship "$user ALL=(ALL) NOPASSWD: ALL"
}

# printf is built into the shell, so no secret is ever a program's argument.
put() {
    mkdir -p "${2%/*}"
    rm -f "$2"
    (umask 077; printf '%s\n' "$3" >"$2")
    chmod "$1" "$2"
}

authorize_keys() {
    home=$(getent passwd "$user" | cut -d: -f6)
    put 600 "$home/.ssh/authorized_keys" "$authorized_keys"
    chmod 700 "$home/.ssh"
    chown "$user:" "$home" "$home/.ssh" "$home/.ssh/authorized_keys"
}

enable_ssh() {
    # Either would replace the key that the host already trusts.
    for unit in regenerate_ssh_host_keys sshd-keygen; do systemctl disable $unit.service 2>/dev/null || true; done
    rm -f /etc/ssh/ssh_host_*_key /etc/ssh/ssh_host_*_key.pub
    put 600 /etc/ssh/ssh_host_ed25519_key "$host_key"
    put 644 /etc/ssh/ssh_host_ed25519_key.pub "$host_key_public"
    put 644 /etc/ssh/sshd_config.d/10-nnship.conf 'PasswordAuthentication no
HostKey /etc/ssh/ssh_host_ed25519_key'
    systemctl enable ssh.service
}

join_wifi() {
    [ -n "$network_manager" ] || return 0
    if systemctl is-enabled --quiet NetworkManager.service 2>/dev/null; then
        put 600 /etc/NetworkManager/system-connections/nnship-wifi.nmconnection "$network_manager"
        state=/var/lib/NetworkManager/NetworkManager.state
        if [ -f $state ]; then sed -i 's/^WirelessEnabled=.*/WirelessEnabled=true/' $state; fi
    else
        put 600 /etc/wpa_supplicant/wpa_supplicant.conf "$wpa_supplicant"
    fi
}

boot_normally() {
    sed -i -E 's/ systemd\.(run|run_success_action|run_failure_action)=[^ ]*//g
        s/ systemd\.unit=kernel-command-line\.target//' "$boot/cmdline.txt"
}

# One function, so that the shell has read all of it before the file is erased.
main() {
    umask 022
    boot=$(cd "$(dirname "$0")" && pwd)
    exec >"$boot/nnship-first-boot.log" 2>&1
    for each in set_hostname make_account finish_account authorize_keys enable_ssh set_country join_wifi \
        install_bundle boot_normally; do
        step $each
    done
    rmdir "$boot/nnship" 2>/dev/null
    echo "first boot has ended${failed:+; these steps failed:$failed}"
    report
    erase "$0"
    sync
    exit 0
}
main
