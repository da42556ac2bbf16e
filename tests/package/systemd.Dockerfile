# A machine that boots with systemd, and has the package.
FROM docker.io/library/debian:bookworm-slim
RUN apt-get -qq update && apt-get -qq install -y --no-install-recommends dbus systemd
COPY perfdecode.deb /tmp
RUN apt-get -qq update && apt-get -qq install -y /tmp/perfdecode.deb
# systemd gets the container's own cgroup as its root. podman's --systemd may show it the host's.
# Mounts are shared, as on a real machine, or else a unit's credentials never reach it.
CMD umount --recursive /sys/fs/cgroup && mount -t cgroup2 cgroup2 /sys/fs/cgroup && \
    mount --make-rshared / && exec /lib/systemd/systemd
