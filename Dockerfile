# An image for workers and the dashboard. It holds no Postgres or Redis: see compose.yaml.
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=unreleased
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 go build -trimpath -o /rote \
    -ldflags="-s -w -X github.com/rote/rote/internal/settings.release=${VERSION}" ./cmd/rote

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates chromium-headless-shell fonts-liberation tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home rote
COPY --from=build /rote /usr/bin/rote
USER 10001
WORKDIR /home/rote
# Docker's default profile denies Chromium the namespaces of its own sandbox.
ENV ROTE_BROWSER_SANDBOX=off
EXPOSE 7683
ENTRYPOINT ["tini", "--", "rote"]
CMD ["worker"]
