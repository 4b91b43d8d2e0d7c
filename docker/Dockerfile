# Two images, for x86-64 on any host. Build from the top of the tree:
#   docker build -f docker/Dockerfile --target compile -t kiln-compile:0.1.0 .
#   docker build -f docker/Dockerfile --target gpu -t kiln-gpu:0.1.0 .

FROM --platform=linux/amd64 eclipse-temurin:25-jdk AS jdk
FROM --platform=linux/amd64 mambaorg/micromamba:2.3.2 AS micromamba

FROM --platform=linux/amd64 debian:12-slim AS tools
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba

FROM tools AS build
COPY --from=jdk /opt/java/openjdk /opt/jdk
ENV JAVA_HOME=/opt/jdk
WORKDIR /src
# MLIR, Maven and libdevice get a layer of their own, which a change to the sources keeps.
COPY scripts/commands.sh scripts/layout.sh scripts/tools.sh scripts/
RUN root=/src bash -c 'source scripts/commands.sh && source scripts/tools.sh && need_build_tools'
COPY . .
RUN --mount=type=cache,target=/root/.m2 ./kiln bundle --unpacked

FROM tools AS cusparse
RUN micromamba create --yes --quiet --prefix /cuda --override-channels -c conda-forge libcusparse cuda-version=13.0 \
    && mkdir /libraries \
    && cp --dereference /cuda/lib/libcusparse.so.12 /cuda/lib/libnvJitLink.so.13 /libraries

FROM tools AS ptxas
RUN micromamba create --yes --quiet --prefix /cuda --override-channels -c conda-forge cuda-nvcc-tools cuda-version=13.0

FROM --platform=linux/amd64 debian:12-slim AS server
# curl is for the health check.
RUN apt-get update \
    && apt-get install -y --no-install-recommends curl libstdc++6 libzstd1 zlib1g \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 /var/lib/kiln
COPY --from=build /src/target/bundle/kiln/java /opt/kiln/java
COPY --from=build /src/target/bundle/kiln/lib /opt/kiln/lib
COPY --from=build /src/target/bundle/kiln/licences /opt/kiln/licences
COPY --from=build /src/target/bundle/kiln/scripts /opt/kiln/scripts
COPY --from=build /src/target/bundle/kiln/server /opt/kiln/server
COPY --from=build /src/target/bundle/kiln/worker /opt/kiln/worker
COPY --from=build /src/target/bundle/kiln/kiln /src/target/bundle/kiln/NOTICE.md /opt/kiln/
# With it, the cache keeps machine code, and the driver need not compile PTX in every new executor.
COPY --from=ptxas /cuda/bin/ptxas /usr/local/bin/ptxas
ENV LANG=C.UTF-8 \
    KILN_HOST=0.0.0.0 \
    KILN_CACHE_DIRECTORY=/var/lib/kiln/cache \
    KILN_CRASH_DIRECTORY=/var/lib/kiln/crashes
# Kiln writes only here and in /tmp, so the root may be read-only.
VOLUME /var/lib/kiln
EXPOSE 8080 9000
HEALTHCHECK --interval=10s --timeout=5s --start-period=2m \
    CMD curl --fail --silent --insecure --noproxy '*' \
    "http${KILN_TLS_CERTIFICATE:+s}://127.0.0.1:${KILN_HTTP_PORT:-8080}/q/health/ready"
ENTRYPOINT ["/opt/kiln/kiln"]
CMD ["serve"]

FROM server AS gpu
COPY --from=cusparse /libraries /usr/local/lib
RUN ldconfig
# The command line, the doctor, the conformance suite and the benchmarks, for checking a node.
COPY --from=build /src/target/bundle/kiln/client /opt/kiln/client
# NVIDIA's container toolkit brings in the node's driver. Which GPUs it shows is left to --gpus or to Kubernetes.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    KILN_MIN_GPUS=1
USER 10001:10001

FROM server AS compile
ENV KILN_EXECUTORS=0
USER 10001:10001
