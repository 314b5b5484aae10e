# The build takes only ptxas from the toolkit. CUDA 12.9 is the last release that assembles for the V100.
FROM nvidia/cuda:12.9.1-devel-ubuntu24.04 AS toolkit

FROM rust:1.95-slim-bookworm AS build
COPY --from=toolkit /usr/local/cuda/bin/ptxas /usr/local/bin/
# The cards that get cubins. One for 8.6 also runs on 8.9. On any other card the driver compiles the PTX on first use.
ARG HASHGROVE_CUDA_ARCHS=70,75,80,86,90,100,120
WORKDIR /hashgrove
COPY . .
RUN scripts/build

# The command needs only the driver, which the container toolkit mounts. An image with CUDA in it would make the
# toolkit refuse hosts whose driver is older than that CUDA.
FROM debian:bookworm-slim
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
# GKE mounts the driver here, with its PTX compiler and NVML, and does not run ldconfig.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
COPY --from=build /hashgrove/target/release/hashgrove /usr/local/bin/
USER 65532:65532
ENTRYPOINT ["hashgrove"]
# With --device, a container that was given no card fails, where `bench` alone would time the CPU.
CMD ["bench", "--device", "0"]
