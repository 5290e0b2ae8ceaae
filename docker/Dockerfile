# The toolchain image. nnship passes the arguments from a file in toolchains/.
ARG BASE
FROM ${BASE}
ARG PACKAGES
ARG SOURCES=""
RUN if [ -n "$SOURCES" ]; then \
        rm -f /etc/apt/sources.list.d/* && echo "$SOURCES" > /etc/apt/sources.list; \
    fi \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        -o Dpkg::Options::=--force-unsafe-io $PACKAGES \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/*
