# dev, or a tag such as v1.2.3.
VERSION ?= dev
IMG ?= hashboard:$(VERSION)
CONTAINER_TOOL ?= docker
TESTFLAGS ?=
KEEP ?=
BENCHFLAGS ?=

# What `make dist` builds for, with which flags of `go build`, and where it puts the files.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DISTFLAGS ?= -trimpath
DIST ?= dist

TOOLS := bin/tools/bin

.DEFAULT_GOAL := help
.PHONY: help tools build generate check-generated test lint vet demo soak bench image manifest dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

tools: ## Fetch a Kubernetes control plane, kubectl, kustomize and helm into bin/tools
	@hack/tools.sh

build: ## Build bin/hashboard
	go build -o bin/hashboard .

generate: ## Regenerate deep copies, CRDs, roles, the chart's copies and the API reference
	go tool controller-gen object crd rbac:roleName=hashboard paths=./api/... paths=./controllers/... \
		output:crd:artifacts:config=config/crd/bases output:rbac:artifacts:config=config/rbac
	hack/chart.sh
	go run ./hack/apidoc config/crd/bases docs/api.md

check-generated: ## Fail if generated files, go.mod or go.sum are out of date
	hack/check-generated.sh
	go mod tidy -diff

# -count=1 because Go's test cache can't see what kubectl and the operator's binary read.
# -p 1 because several packages each run a control plane, and together they starve a small machine.
test: tools ## Run all tests (TESTFLAGS=-race adds flags)
	@hack/tools.sh monitoring || echo "promtool could not be fetched, so the tests of the alert rules will skip." >&2
	go test -count=1 -p 1 -timeout 45m $(TESTFLAGS) ./...

# The linter's cache holds absolute paths, so one that checkouts share reports another checkout's files.
lint: ## Run golangci-lint, tests included
	@hack/tools.sh lint
	GOLANGCI_LINT_CACHE="$(CURDIR)/bin/_lint-cache" $(TOOLS)/golangci-lint run ./...

vet: ## Run go vet
	go vet ./...

# Not `go run`, which doesn't pass SIGTERM on and would leave the demo running.
demo: tools ## Follow a dashboard through an edit and a revert (KEEP=1 leaves it running)
	@go build -o bin/demo ./test/demo
	@exec bin/demo $(if $(filter-out 0 false no,$(KEEP)),-keep)

# -count=1 because every run draws new seeds, which Go's test cache can't see.
# -p 1 because each simulation runs a control plane of its own.
soak: tools ## Run both simulations on fresh seeds
	HASHBOARD_SOAK_STEPS=10000 go test -count=1 -p 1 ./test/simulation/... -timeout 2h -v

bench: tools ## Measure the operator against the floor (BENCHFLAGS=-help lists the options)
	@go build -o bin/bench ./test/bench
	@exec bin/bench $(BENCHFLAGS)

image: ## Build the operator's image as IMG (default hashboard:dev)
	$(CONTAINER_TOOL) build --build-arg VERSION=$(VERSION) --tag $(IMG) .

manifest: tools ## Print config/default with IMG as the image, to pipe into kubectl apply
	@yaml="$$($(TOOLS)/kustomize build config/default)" && \
		printf '%s\n' "$$yaml" | sed 's|image: hashboard:dev$$|image: $(IMG)|'

dist: export VERSION := $(VERSION)
dist: export IMG := $(IMG)
dist: export PLATFORMS := $(PLATFORMS)
dist: export DISTFLAGS := $(DISTFLAGS)
dist: export DIST := $(DIST)
dist: tools ## Build binaries, the chart package, install.yaml and checksums into dist
	@hack/dist.sh
