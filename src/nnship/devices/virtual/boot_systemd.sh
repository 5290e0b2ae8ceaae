# Process 1 of the virtual board with systemd. It fills an empty disk from the archive on vdc, and starts from the disk.
set -e
export PATH=/usr/sbin:/usr/bin
mkdir -p /disk
if ! busybox mount -t ext4 /dev/vda /disk 2>/dev/null; then
    [ "$(od -An -tx2 -j1080 -N2 /dev/vda)" != " ef53" ] # a damaged disk is the user's to erase
    mke2fs -q -t ext4 -m 0 -E nodiscard /dev/vda
    busybox mount -t ext4 -o noinit_itable /dev/vda /disk
fi
if [ ! -e /disk/.filled ]; then
    tar -xf /dev/vdc -C /disk -b 2048 --numeric-owner --warning=no-timestamp
    chown 1000:1000 /disk/home/pi
    sync
    : >/disk/.filled
fi
cp /etc/ssh/host_key /etc/ssh/authorized_keys /disk/etc/ssh/
chmod 644 /disk/etc/ssh/authorized_keys

busybox ip link set eth0 up
busybox ip address add 10.0.2.15/24 dev eth0
exec busybox switch_root /disk /lib/systemd/systemd
