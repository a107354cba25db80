# dev, or a tag such as v1.2.3.
VERSION ?= dev
IMG ?= hashboard:$(VERSION)
CONTAINER_TOOL ?= docker
TESTFLAGS ?=
# How many specs run at once. Specs mostly wait, so this is well above the number of cores.
PROCS ?= 12
# The Ginkgo label filter. The label matrix marks repeats of a spec, mostly on further Grafana profiles.
LABELS ?= !matrix
KEEP ?=
BENCHFLAGS ?=

# What `make dist` builds for, with which flags of `go build`, and where it puts the files.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DISTFLAGS ?= -trimpath
DIST ?= dist

# What image-archive, image-push and deploy build for, and the URL of the repository for the image's label.
IMAGE_PLATFORMS ?= linux/amd64 linux/arm64
IMAGE_SOURCE ?=
# The Grafana that `make test-real` starts.
GRAFANA_IMAGE ?= grafana/grafana:latest

# kustomize's library can load Go plugins. Hashboard doesn't, and with cgo the linker would keep 60 MB of unused code for them.
export GOFLAGS := $(shell go env GOFLAGS) -tags=kustomize_disable_go_plugin_support

TOOLS := bin/tools/bin
GINKGO_SUITES := ./test/specs ./test/simulation ./test/simulation/accidents ./test/packaging ./test/gitops ./test/image
# Not `go tool`, which ignores the build flags in GOFLAGS and would compile the tools' dependencies a second time.
CONTROLLER_GEN := go run sigs.k8s.io/controller-tools/cmd/controller-gen
GINKGO = go run github.com/onsi/ginkgo/v2/ginkgo --vet=off $(TESTFLAGS)
GO_TEST = go test -vet=off $(if $(LABELS),-short) $(TESTFLAGS)

.DEFAULT_GOAL := help
.PHONY: help tools build generate schemas check-generated lint vet demo soak bench image image-archive image-push deploy manifest dist
.PHONY: test test-all test-unit test-specs test-simulation test-accidents test-packaging test-gitops test-image test-real compile-tests

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

tools: ## Fetch a Kubernetes control plane, kubectl, kustomize and helm into bin/tools
	@hack/tools.sh

build: ## Build bin/hashboard
	go build -o bin/hashboard .

generate: ## Regenerate deep copies, CRDs, roles, the chart's copies and the API reference
	$(CONTROLLER_GEN) object crd rbac:roleName=hashboard paths=./api/... paths=./controllers/... \
		output:crd:artifacts:config=config/crd/bases output:rbac:artifacts:config=config/rbac
	hack/chart.sh
	go run ./hack/apidoc config/crd/bases docs/api.md

schemas: ## Write JSON Schemas for editors and kubeconform to bin/schemas
	go run ./hack/schemas config/crd/bases bin/schemas

check-generated: ## Fail if generated files, go.mod or go.sum are out of date
	hack/check-generated.sh
	go mod tidy -diff

# Collecting garbage less often saves the compiler, the linker and the tests about a fifth of their time.
test test-%: export GOGC ?= 300

# The specs keep two cores busy, and would starve the simulation, which resyncs every second. So they come
# after it, beside only the accidents, which mostly wait. Only test-all runs those.
test: tools compile-tests ## Run the tests, most specs on one Grafana profile (TESTFLAGS=-race adds flags)
	@$(MAKE) --no-print-directory --keep-going --jobs=3 test-simulation test-unit test-packaging; first=$$?; \
		$(MAKE) --no-print-directory --keep-going --jobs=2 $(if $(LABELS),,test-accidents) test-specs && exit $$first

# The image comes last, because compiling it would starve the other suites.
test-all: ## Run all tests on every Grafana profile
	@$(MAKE) --no-print-directory test LABELS=; first=$$?; $(MAKE) --no-print-directory test-image && exit $$first

# Suites that start at once would each compile the packages that they share.
compile-tests:
	@go list -test -export $(filter -race,$(TESTFLAGS)) ./... >/dev/null

# Go's test cache can't see what kubectl and the operator's binary read, so the tests that start them get -count=1.
test-unit: tools ## Run the tests that aren't Ginkgo specs
	$(GO_TEST) ./internal/... ./controllers/... ./test/standin/...
	$(GO_TEST) -count=1 $$(go list ./... | grep -vxF "$$(go list $(GINKGO_SUITES) ./internal/... ./controllers/... ./test/standin/...)")

test-specs: tools ## Run test/specs (FOCUS=text or LABELS=label runs some)
	$(GINKGO) --procs=$(PROCS) --randomize-all --label-filter='$(LABELS)' $(if $(FOCUS),--fail-on-empty --focus="$$FOCUS") ./test/specs

test-simulation: tools ## Run the simulation of random changes on its quick seeds
	$(GINKGO) --procs=6 --label-filter='$(LABELS)' ./test/simulation

test-accidents: tools ## Run the simulation of accidents on its quick seeds
	$(GINKGO) ./test/simulation/accidents

test-packaging: tools ## Run the specs of the manifests, the chart, the release files and the alert rules
	@hack/tools.sh monitoring || echo "promtool could not be fetched, so the spec of the alert rules will skip." >&2
	$(GINKGO) --procs=2 --label-filter='$(LABELS)' ./test/packaging

# Argo CD listens on all addresses, so the specs get a network namespace that has only loopback.
test-gitops: tools ## Run Argo CD and Flux themselves, from HASHBOARD_GITOPS_TOOLS (RECORD=1 rewrites the recordings)
	unshare --map-root-user --net sh -c 'ip link set lo up && exec "$$@"' sh \
		$(GINKGO) --procs=6 $(if $(FOCUS),--fail-on-empty --focus="$$FOCUS") ./test/gitops

# The suite has no network but loopback, so the modules are fetched first.
test-image: tools ## Build the image, deploy it with the commands of docs/install.md, and run it as its pod would
	@go mod download
	$(GINKGO) ./test/image

test-real: export CONTAINER_TOOL := $(CONTAINER_TOOL)
test-real: export GRAFANA_IMAGE := $(GRAFANA_IMAGE)
test-real: tools ## Start GRAFANA_IMAGE with Docker, and run the contract suite and the demo against it
	@hack/test-real.sh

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

soak: tools ## Run both simulations on fresh seeds
	HASHBOARD_SOAK_STEPS=10000 $(GINKGO) --procs=$(PROCS) --timeout=2h --keep-going -v ./test/simulation/...

bench: tools ## Measure the operator against the floor (BENCHFLAGS=-help lists the options)
	@go build -o bin/bench ./test/bench
	@exec bin/bench $(BENCHFLAGS)

image: ## Build the operator's image with Docker, as IMG (default hashboard:dev)
	$(CONTAINER_TOOL) build --build-arg VERSION=$(VERSION) --tag $(IMG) .

dist image-archive image-push deploy: export VERSION := $(VERSION)
dist image-archive image-push deploy: export IMG := $(IMG)
dist image-archive: export DIST := $(DIST)
image-archive image-push deploy: export IMAGE_PLATFORMS := $(IMAGE_PLATFORMS)
image-archive image-push deploy: export IMAGE_SOURCE := $(IMAGE_SOURCE)

image-archive: ## Build the image with Go alone, into dist/image.tar
	@hack/image.sh archive

image-push: ## Build the image with Go alone, and push it as IMG
	@hack/image.sh push

deploy: ## Push the image as IMG, and install or upgrade Hashboard in kubectl's current context
	@hack/image.sh deploy

manifest: tools ## Print config/default with IMG as the image, to pipe into kubectl apply
	@yaml="$$($(TOOLS)/kustomize build config/default)" && \
		printf '%s\n' "$$yaml" | sed 's|image: hashboard:dev$$|image: $(IMG)|'

dist: export PLATFORMS := $(PLATFORMS)
dist: export DISTFLAGS := $(DISTFLAGS)
dist: tools ## Build binaries, the chart package, install.yaml and checksums into dist
	@hack/dist.sh
