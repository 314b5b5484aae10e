FROM rust:1.95-slim AS rust

FROM nvidia/cuda:13.0.0-devel-ubuntu24.04 AS build
COPY --from=rust /usr/local/cargo /usr/local/cargo
COPY --from=rust /usr/local/rustup /usr/local/rustup
COPY --from=rust /etc/ssl/certs /etc/ssl/certs
ENV CARGO_HOME=/usr/local/cargo RUSTUP_HOME=/usr/local/rustup PATH=/usr/local/cargo/bin:$PATH
# The cards that get cubins. On any other, the driver compiles the PTX on first use.
ARG HASHGROVE_CUDA_ARCHS=75,80,86,89,90
WORKDIR /hashgrove
COPY . .
RUN HASHGROVE_CUDA=1 scripts/build

FROM nvidia/cuda:13.0.0-base-ubuntu24.04
COPY --from=build /hashgrove/target/release/hashgrove /usr/local/bin/
ENTRYPOINT ["hashgrove"]
CMD ["bench"]
