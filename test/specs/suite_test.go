// Package specs describes Hashboard as users meet it: through a real API server, real kubectl and
// kustomize, and the built binary, against the Grafana stand-in.
//
// Three things are played by the specs. There is no kubelet, so the specs of a managed Grafana report
// pods as started. What Argo CD and Flux write is replayed, and their health checks run on their own
// libraries. The sidecar and grafana-operator are imitated for the guides.
package specs

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/recording"
)

func TestSpecs(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Hashboard")
}

var _ = SetUp(Suite{BuildBinary: true, Cluster: cluster.Options{
	ControllerManager: true,
	Manifests:         recording.CRDs(),
	MoreControllers:   []string{"persistentvolume-binder-controller", "persistentvolumeclaim-protection-controller"},
}})
