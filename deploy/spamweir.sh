#!/bin/sh
# The image's `spamweir`: starts the real one with the kernels that were compiled with the image.
kernels=/opt/spamweir/kernels

cpu=generic
if [ -d $kernels/x86-64-v3 ] && ld.so --help | grep --quiet 'x86-64-v3 (supported'; then
    cpu=x86-64-v3
fi

# Numba reads its cache only from a folder that it can write to.
if ! cp --recursive --symbolic-link --force $kernels/. "$NUMBA_CACHE_DIR"; then
    echo "spamweir: cannot write to $NUMBA_CACHE_DIR; mount a tmpfs or an emptyDir on /tmp." >&2
    exit 1
fi

export NUMBA_CPU_NAME=$cpu NUMBA_CPU_FEATURES='' NUMBA_CACHE_DIR="$NUMBA_CACHE_DIR/$cpu"
exec /opt/spamweir/bin/python -P -m spamweir_worker "$@"
