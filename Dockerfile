# The runner builds this with a plain `docker build`, so it uses nothing of BuildKit.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd/gpu-rerun cmd/gpu-rerun
COPY internal internal
ARG VERSION=dev
# This runs in users' jobs. The compiler is quicker if it collects garbage only near a limit,
# and without the debug information that the linker would strip.
RUN mkdir -p /rootfs/etc/ssl/certs && mkdir -m 1777 /rootfs/tmp \
 && cp /etc/ssl/certs/ca-certificates.crt /rootfs/etc/ssl/certs/ \
 && CGO_ENABLED=0 GOGC=off GOMEMLIMIT=768MiB go build -trimpath -gcflags=all=-dwarf=false \
    -ldflags "-s -w -X main.version=${VERSION}" -o /rootfs/gpu-rerun ./cmd/gpu-rerun

# No USER: only root can write the runner's output and summary files.
FROM scratch
COPY --from=build /rootfs/ /
ENV GPU_RERUN_IN_CONTAINER=true
ENTRYPOINT ["/gpu-rerun"]
