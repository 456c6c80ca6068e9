#!/bin/sh
# The image's `spamweir`. Numba reads its cache only from a folder that it can write to,
# so this links the kernels that were compiled with the image into one.
if ! cp --recursive --symbolic-link --force /opt/spamweir/kernels/. "$NUMBA_CACHE_DIR"; then
    echo "spamweir: cannot write to $NUMBA_CACHE_DIR; mount a tmpfs or an emptyDir on /tmp." >&2
    exit 1
fi
exec /opt/spamweir/bin/python -P -m worker "$@"
