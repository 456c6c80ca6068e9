# From the repository's root: docker build -f deploy/Dockerfile -t spamweir .
ARG BASE=python:3.11-slim

FROM ${BASE} AS base
# The base ships no bytecode, and a read-only container would compile it again at every start.
RUN python3 -m compileall -q -x '/(tests?|site-packages)/' \
    "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"

FROM base AS build
ENV PATH=/opt/spamweir/bin:$PATH PIP_NO_CACHE_DIR=1
RUN python3 -m venv /opt/spamweir
COPY deploy/requirements.txt /source/
RUN pip install --no-deps --only-binary :all: --requirement /source/requirements.txt
COPY . /source
RUN pip install --no-deps /source \
    && pip uninstall --yes pip setuptools \
    && install /source/deploy/spamweir.sh /opt/spamweir/bin/spamweir
# Compiled kernels serve one kind of CPU. "generic" runs anywhere; x86-64-v3 (AVX2) is faster,
# and can be compiled only on a machine that has it.
RUN for cpu in generic $(ld.so --help | awk '/x86-64-v3 \(supported/ { print $1 }'); do \
        NUMBA_CPU_NAME=$cpu NUMBA_CPU_FEATURES='' NUMBA_CACHE_DIR=/opt/spamweir/kernels/$cpu \
        python -m spamweir_worker.warm_up || exit; \
    done

FROM base
COPY --from=build /opt/spamweir /opt/spamweir
ENV PATH=/opt/spamweir/bin:$PATH \
    SPAMWEIR_HTTP_HOST=0.0.0.0 \
    SPAMWEIR_HTTP_PORT=8000
# Thread pools are sized by the host's cores, not by the container's share.
ENV OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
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
