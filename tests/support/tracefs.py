"""Tracepoints for one command, whether or not the machine has mounted them."""
WITH_TRACEFS = ["unshare", "--mount", "sh", "-ec", """
    mountpoint -q /sys/kernel/tracing || mount -t tracefs nodev /sys/kernel/tracing
    exec "$0" "$@" """]
