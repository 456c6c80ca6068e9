# From the repository's root: docker build -f deploy/Dockerfile -t spamweir .
ARG BASE=python:3.11-slim

FROM ${BASE} AS base
# Numba's cache serves only the CPU it was compiled for, and "generic" is every CPU.
# No hot path uses BLAS or OpenMP, whose pools would be sized by the host and not by the container.
ENV NUMBA_CPU_NAME=generic \
    OMP_NUM_THREADS=1 \
    OPENBLAS_NUM_THREADS=1 \
    MALLOC_ARENA_MAX=2

FROM base AS build
ENV PATH=/opt/spamweir/bin:$PATH PIP_NO_CACHE_DIR=1
RUN python3 -m venv /opt/spamweir
COPY deploy/requirements.txt /source/
RUN pip install --no-deps --only-binary :all: --requirement /source/requirements.txt
COPY . /source
RUN pip install --no-deps /source \
    && pip uninstall --yes pip setuptools \
    && NUMBA_CACHE_DIR=/opt/spamweir/kernels python -m worker.warm_up \
    && install /source/deploy/spamweir.sh /opt/spamweir/bin/spamweir

FROM base
COPY --from=build /opt/spamweir /opt/spamweir
ENV PATH=/opt/spamweir/bin:$PATH \
    NUMBA_CACHE_DIR=/tmp/kernels \
    SPAMWEIR_HTTP_HOST=0.0.0.0 \
    SPAMWEIR_HTTP_PORT=8000
USER 10001:10001
WORKDIR /tmp
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["python", "-I", "-S", "-c", \
    "import http.client, os; \
    probe = http.client.HTTPConnection('127.0.0.1', int(os.environ['SPAMWEIR_HTTP_PORT'])); \
    probe.request('GET', '/healthz'); \
    raise SystemExit(probe.getresponse().status != 200)"]
ENTRYPOINT ["spamweir"]
CMD ["run"]
