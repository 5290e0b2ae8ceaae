# cloud-init has made the account, the host name, the host key and the network. This does the rest.

is_ours() { [ -f "$1/nnship/$instance" ]; }

find_boot() {
    for boot in /boot/firmware /boot /boot/efi; do is_ours $boot && return; done
    boot=/run/nnship-boot
    mkdir -p $boot
    for partition in $(blkid -c /dev/null -t TYPE=vfat -o device); do
        mount -t vfat "$partition" $boot || continue
        is_ours $boot && return
        umount $boot
    done
    return 1
}

start_ssh() {
    systemctl enable ssh.service || systemctl enable sshd.service
    systemctl --no-block restart ssh.service || systemctl --no-block restart sshd.service
}

# cloud-init reads user-data at every boot, so one without the key takes its place.
erase_host_key() {
    erase "$boot/user-data"
    mv "$boot/nnship/$instance" "$boot/user-data"
}

umask 022
find_boot || failed=" find_boot"
step finish_account
step set_country
joined_on=wlan0 # by network-config
step join_wifi
step answer_mdns
step install_bundle
step start_service
step erase_host_key
rmdir "$boot/nnship" 2>/dev/null
if [ "$boot" = /run/nnship-boot ]; then umount $boot; fi
step start_ssh
report
[ -z "$failed" ]
