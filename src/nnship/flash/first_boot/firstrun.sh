# systemd runs this once, because cmdline.txt says so, and then reboots.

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
        install_bundle start_service boot_normally; do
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
