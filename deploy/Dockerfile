# Built from the repository's root. compose.yaml uses both targets.
FROM rust:1.95-bookworm AS build
COPY . /source
RUN cargo install --locked --path /source/crates/cli --root /installed

FROM debian:bookworm-slim AS server
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
COPY --from=build /installed/bin/trodden /usr/local/bin/
ENTRYPOINT ["trodden"]

FROM server AS worker
RUN apt-get update && apt-get install -y --no-install-recommends chromium-headless-shell fonts-liberation && rm -rf /var/lib/apt/lists/*
WORKDIR /project
