# nnship-first-boot.service runs this once, before the vendor's own first boot and before anyone can log in.

# Armbian, Orange Pi and their like log root in on every console, so that their wizard can run.
end_wizard() {
    rm -f /root/.not_logged_in_yet
    for file in /etc/systemd/system/*getty*.d/*.conf /lib/systemd/system/*getty*.d/*.conf; do
        if grep -qs -e --autologin "$file"; then rm "$file"; fi
    done
    for file in /etc/update-motd.d/*; do
        if [ -f "$file" ]; then chmod +x "$file"; fi
    done
    systemctl daemon-reload 2>/dev/null || true
}

# An image's passwords are public. No password matches *.
end_passwords() {
    while IFS=: read -r name hash _; do
        case $hash in [\*!]*) ;; *) usermod -p '*' "$name" ;; esac
    done </etc/shadow
}

take_hostname() {
    set_hostname
    echo "$hostname" >/proc/sys/kernel/hostname
    restart systemd-networkd.service systemd-resolved.service
}

# The key has a name of its own, since many images delete ssh_host_* at their first boot.
start_ssh() {
    key=/etc/ssh/nnship_host_ed25519_key
    put 600 $key "$host_key"
    put 644 $key.pub "$host_key_public"
    if has sshd; then
        # sshd takes the first value of each setting, and older ones have no Include.
        settings="HostKey $key
PasswordAuthentication no
PermitEmptyPasswords no"
        grep -qx "HostKey $key" /etc/ssh/sshd_config || put 644 /etc/ssh/sshd_config "$settings
$(cat /etc/ssh/sshd_config)"
        units="ssh.service sshd.service sshd.socket"
    else
        mkdir -p /etc/dropbear
        PATH=$PATH:/usr/lib/dropbear dropbearconvert openssh dropbear $key /etc/dropbear/nnship_host_key
        echo 'DROPBEAR_EXTRA_ARGS="-s -r /etc/dropbear/nnship_host_key"' >>/etc/default/dropbear
        units="dropbear.socket dropbear.service"
    fi
    for unit in ssh.socket $units; do
        if is_enabled $unit; then return 0; fi
    done
    for unit in $units; do
        if systemctl enable $unit; then systemctl --no-block start $unit 2>/dev/null || true; return 0; fi
    done
    return 1
}

# One function, so that the shell has read all of it before the file is erased.
main() {
    umask 022
    boot=$in_the_root
    exec >"$outcome.log" 2>&1
    for each in end_wizard end_passwords take_hostname make_account finish_account authorize_keys start_ssh \
        set_country join_wifi answer_mdns install_bundle start_service; do
        step $each
    done
    echo "first boot has ended${failed:+; these steps failed:$failed}"
    report
    erase "$0"
    rm -f /etc/systemd/system/nnship-first-boot.service /etc/systemd/system/*.wants/nnship-first-boot.service
    rmdir "$boot/nnship" "$boot" 2>/dev/null
    sync
    exit 0
}
main
