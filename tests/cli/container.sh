#!/bin/sh
# Run under `unshare --mount --pid --fork`: makes the root read-only, mounts a new /tmp with the classes in it,
# prints the pid that it has outside, and becomes a command.
#
#   container.sh CLASSES TMP_MOUNT_OPTIONS COMMAND...
set -eu
[ $$ = 1 ] || exit 2

read -r outer_pid _ </proc/self/stat
mount -t proc proc /proc
mkdir new-tmp
mount -t tmpfs -o mode=777 tmpfs new-tmp # not sticky, like a Kubernetes emptyDir
mkdir new-tmp/classes new-tmp/exec
cp "$1"/*.class new-tmp/classes
chmod -R a+rX new-tmp/classes
mount -t tmpfs tmpfs new-tmp/exec
mount --rbind new-tmp /tmp
mount -o "remount,bind,$2" /tmp
mount -o remount,bind,ro /
cd /
shift 2
echo "$outer_pid"
exec "$@"
