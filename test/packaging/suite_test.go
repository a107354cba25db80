// Package packaging describes what Hashboard ships besides the binary: the manifests in config, the
// files of a release, the Helm chart and the alert rules. It runs the real kustomize, helm and promtool.
// A spec that installs something starts a control plane of its own.
package packaging

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestPackaging(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Packaging")
}
