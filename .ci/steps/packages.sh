#!/bin/bash
# Installs what the other steps need, on Debian 12.
. .ci/common.sh

packages=(make gcc g++ git jq cmake pkg-config libcriterion-dev busybox mandoc
    clang clang-format clang-tidy libclang-rt-dev shellcheck
    netpbm imagemagick libjpeg-turbo-progs gzip
    qemu-user qemu-system-arm musl-tools
    gcc-arm-linux-gnueabihf libc6-dev-armhf-cross gcc-arm-none-eabi libnewlib-arm-none-eabi)
if [ "$(uname -m)" = x86_64 ]; then
    packages+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross)
else
    packages+=(gcc-x86-64-linux-gnu libc6-dev-amd64-cross)
fi
if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        "${packages[@]}" >/dev/null
fi

# mypy reads numpy's type annotations.
if [ ! -x "$work/tools/bin/mypy" ]; then
    micromamba create -q -y -p "$work/tools" -c conda-forge ruff mypy numpy
fi
