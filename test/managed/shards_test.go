package managed

import (
	"testing"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

func TestAShardSendsToAGrafanaThatAnotherRuns(t *testing.T) {
	s := prepare(t)
	s.Shard("!shard")
	blue := s.Shard("shard=blue")
	s.run("{}")
	s.Kubectl(`{"apiVersion": "hashboard.dev/v1beta1", "kind": "GrafanaDashboard", "metadata": {"name": "shop", "labels": {"shard": "blue"}},
		"spec": {"json": "{\"uid\": \"shop\", \"title\": \"A\"}"}}`, "apply", "-f", "-")
	s.ExpectReady(Dashboard("shop"))

	s.startEmpty()
	s.ExpectTitle("shop", "A")
	s.Expect(blue.KubeRequests()).To(HaveEach(Or(HavePrefix("GET"), ContainSubstring("/grafanadashboards/"), ContainSubstring("/events"))))
}
