// Package clusters tests what concerns a whole cluster: an uninstall, and a second cluster
// on the same Grafana. These tests run in turn, on a control plane that no other package uses.
package clusters

import (
	"testing"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
)

func TestMain(m *testing.M) { Main(m, cluster.Options{ControllerManager: true}) }

var (
	shop        = Dashboard("shop")
	mainGrafana = Grafana("main")
)
