#!/bin/busybox sh
# shellcheck shell=sh
# The guest's first process. The results leave through the console.
/bin/busybox --install -s /bin
export PATH=/perfregion/bin:/usr/bin:/bin HOME=/tmp
mkdir -p /proc /sys /dev /etc /tmp /results
chmod 1777 /tmp
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
mount -t tracefs tracefs /sys/kernel/tracing
echo nobody:x:65534:65534::/tmp:/bin/sh >/etc/passwd
echo 2 >/proc/sys/kernel/perf_event_paranoid

for user_access in 0 1; do
    echo $user_access >/proc/sys/kernel/perf_user_access
    mkdir /results/$user_access
    chmod 777 /results/$user_access
    cd /results/$user_access || exit
    su -p nobody -c "PATH=$PATH sh /programs/scenarios.sh /programs counters"
    sh /programs/scenarios.sh /programs system_calls
done
su -p nobody -c "PATH=$PATH sh /programs/scenarios.sh /programs software gate"

echo RESULTS
tar -czC /results . | base64
echo RESULTS
poweroff -f
