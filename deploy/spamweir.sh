#!/bin/sh
# The image's `spamweir`: starts the real one with the kernels that were compiled with the image.
kernels=/opt/spamweir/kernels

cpu=generic
if [ -d $kernels/x86-64-v3 ] && ld.so --help | grep --quiet 'x86-64-v3 (supported'; then
    cpu=x86-64-v3
fi

export NUMBA_CPU_NAME=$cpu NUMBA_CPU_FEATURES='' NUMBA_CACHE_DIR=$kernels/$cpu
exec /opt/spamweir/bin/python -P -m spamweir_worker "$@"
