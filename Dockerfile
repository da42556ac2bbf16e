# docker build -t decoder .        docs/docker.md shows how to run it.
FROM docker.io/library/debian:bookworm-slim AS build
WORKDIR /source
# The packages come first, so that a change to the code does not install them again.
COPY scripts/lib.sh scripts/packages scripts/
RUN bash -c 'source scripts/lib.sh && need_build_packages'
COPY . .
RUN bash packaging/image-root.sh

FROM scratch
COPY --from=build /source/build/image-root/ /
# A release adds the labels that only git knows. The version is a copy of PD_VERSION, which a test checks.
LABEL org.opencontainers.image.title="perfdecode" \
      org.opencontainers.image.description="Sandboxed reader of Linux perf.data recordings" \
      org.opencontainers.image.version="0.3.0" \
      org.opencontainers.image.authors="The perfdecode authors" \
      org.opencontainers.image.licenses="ISC"
ENV PATH=/usr/bin PERFDECODE_IN_IMAGE=1 PERFDECODE_LISTEN=0.0.0.0:8080
WORKDIR /data
EXPOSE 8080
# There is no USER: perf gives a recording mode 0600, so the supervisor needs root to open a mounted
# one. The worker, which parses it, drops root, and so does all of `serve`.
ENTRYPOINT ["/usr/bin/perfdecode"]
