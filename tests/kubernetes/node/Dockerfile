# What a node needs from Debian. The test mounts the programs of Kubernetes itself.
FROM docker.io/library/debian:bookworm-slim AS node
RUN apt-get -qq update && apt-get -qq install -y --no-install-recommends \
    catatonit containerd containernetworking-plugins iproute2 mount openssl runc

# The process that holds a pod's namespaces. Kubernetes would pull its own from a registry.
FROM scratch AS pause
COPY --from=node /usr/bin/catatonit /
ENTRYPOINT ["/catatonit", "-P"]
