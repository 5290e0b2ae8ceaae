# Process 1 of the virtual board. Only /home is on the disk; the rest is new at each boot.
set -e
export PATH=/usr/sbin:/usr/bin:/opt/busybox
mkdir -p /proc /sys /dev/pts /dev/shm /home /root/.ssh /run/sshd /tmp /opt/busybox /etc/dropbear
busybox mount -t proc proc /proc
cp /usr/bin/busybox /opt/busybox/
busybox --install /opt/busybox
mount -t sysfs sys /sys
mount -t devpts pts /dev/pts
chmod 1777 /tmp /dev/shm
chmod 755 /
hostname virtual

if [ "$(od -An -tx2 -j1080 -N2 /dev/vda)" != " ef53" ]; then mke2fs -q -t ext4 -m 0 /dev/vda; fi
mount -t ext4 /dev/vda /home

cat >/etc/passwd <<END
root:x:0:0::/root:/bin/sh
sshd:x:100:65534::/run/sshd:/bin/false
pi:x:1000:1000::/home/pi:/bin/sh
END
printf '%s\n' root:x:0: pi:x:1000: nogroup:x:65534: >/etc/group
printf '%s:*:19000::::::\n' root sshd pi >/etc/shadow
echo /bin/sh >/etc/shells
mkdir -p /home/pi/.ssh
cp /etc/ssh/authorized_keys /home/pi/.ssh/
cp /etc/ssh/authorized_keys /root/.ssh/
chown pi:pi /home/pi /home/pi/.ssh /home/pi/.ssh/authorized_keys

ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0

cat >/etc/ssh/sshd_config <<END
HostKey /etc/ssh/host_key
PermitRootLogin prohibit-password
MaxStartups 100
END
# Emulated vector and crypto instructions are slower than plain code.
OPENSSL_armcap=0 /usr/sbin/sshd

# Dropbear's sessions see BusyBox and no other program, as on a small Yocto or Buildroot image.
dropbearconvert openssh dropbear /etc/ssh/host_key /etc/dropbear/host_key
unshare -m sh -c 'mount --bind /opt/busybox /usr/bin && /usr/sbin/dropbear -r /etc/dropbear/host_key -p 2222'

if [ -e /opt/adbd ]; then HOME=/home/adb sh /opt/adbd/start.sh & mkdir -p /home/adb; fi

echo nnship-virtual-board-ready
while :; do sleep 3600 & wait; done
