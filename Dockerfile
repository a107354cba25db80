# `make image-archive` and `make image-push` build the same image with no container engine.
# Go cross-compiles, so the build runs natively and no platform needs emulation:
#   docker buildx build --platform linux/amd64,linux/arm64 --tag IMAGE .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    go run ./hack/image -version "$VERSION" -files /out "$TARGETOS/$TARGETARCH"

FROM scratch
ARG VERSION=dev
LABEL org.opencontainers.image.title=hashboard \
      org.opencontainers.image.licenses=Apache-2.0 \
      org.opencontainers.image.version=$VERSION
COPY --from=build /out /
# Numeric, or the kubelet can't verify runAsNonRoot.
USER 65532:65532
EXPOSE 8080 8081
ENTRYPOINT ["/hashboard"]
CMD ["run"]
