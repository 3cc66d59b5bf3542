#!/busybox sh
# shellcheck shell=dash
# The first process of the machine that guest.py boots. If it fails, the kernel panics and QEMU ends.
set -eu

/busybox mkdir -p /bin /dev /disk /proc /sys /tmp
/busybox --install -s /bin
export PATH=/bin
mv /numactl /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t tracefs tracefs /sys/kernel/tracing
mount -t devtmpfs devtmpfs /dev
for module in /modules/*.ko; do
  insmod "$module"
done
mount -t ext4 /dev/vda /disk
ln -s /disk/lib /disk/lib64 /disk/usr /

mkdir /disk/results
sh /disk/run.sh
umount /disk
echo "run.sh succeeded"
poweroff -f
