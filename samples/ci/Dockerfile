# An image that builds and tests a CMake CUDA project with no GPU. From heddle's source folder:
#
#   docker build --tag heddle --file samples/ci/Dockerfile .
#   docker run --rm --volume "$PWD/samples/ci/project:/project:ro" heddle

FROM debian:12 AS package
COPY . /heddle
RUN bash /heddle/scripts/package.sh

FROM debian:12
ARG CUDA_VERSION=13.0.2
COPY --from=package /heddle/build-release/heddle_*.deb /heddle/scripts/ /tmp/heddle/
RUN apt-get update \
    && apt-get install --yes --no-install-recommends /tmp/heddle/heddle_*.deb cmake make \
    && bash /tmp/heddle/install-nvcc.sh /opt/cuda "$CUDA_VERSION" \
    && rm -r /tmp/heddle /var/lib/apt/lists/*
ENV PATH=/opt/cuda/bin:$PATH
WORKDIR /project
ENTRYPOINT ["heddle", "run", "--"]
CMD ["sh", "-c", "cmake -B /tmp/build && cmake --build /tmp/build && ctest --test-dir /tmp/build --output-on-failure --no-tests=error"]
