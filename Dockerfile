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
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -tags kustomize_disable_go_plugin_support -o /out/hashboard \
    -ldflags "-s -w -X hashboard.dev/hashboard/internal/cli.version=$VERSION" .

FROM scratch
LABEL org.opencontainers.image.title=hashboard \
      org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/LICENSE /out/hashboard /
# Numeric, or the kubelet can't verify runAsNonRoot.
USER 65532:65532
EXPOSE 8080 8081
ENTRYPOINT ["/hashboard"]
CMD ["run"]
