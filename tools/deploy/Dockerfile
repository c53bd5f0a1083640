# From the repository's root: docker build -f tools/deploy/Dockerfile -t krait .
FROM rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked -p krait-server --bin krait

FROM node:20-bookworm-slim AS node

FROM rust:1.95-slim-bookworm AS page
COPY --from=node /usr/local /usr/local
WORKDIR /src
COPY . .
RUN tools/web/build

FROM debian:bookworm-slim
COPY --from=build /src/target/release/krait /usr/local/bin/krait
COPY --from=page /src/tools/web/dist /usr/local/share/krait/web
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
ENV KRAIT_BIND=0.0.0.0:7777 KRAIT_WEB_ROOT=/usr/local/share/krait/web
EXPOSE 7777/udp
# Without a shell between, so that signals reach the server.
ENTRYPOINT ["krait"]
CMD ["serve"]
