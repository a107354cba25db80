package specs

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("Two clusters with one ownerID on one Grafana", Label("ownership"), func() {
	It("both report it, and stop overwriting each other", func() {
		east := Prepare(latest)
		east.StartOperator()
		east.ExpectReady(east.Apply(shop, Inline("shop", "East")+"resyncPeriod: 1s"))
		id := east.InGrafana("shop").ID

		second := StartCluster(cluster.Options{})
		inWest := func(stdin string, args ...string) string {
			output, err := second.Kubectl(stdin, append([]string{"--namespace", east.Namespace}, args...)...)
			Expect(err).NotTo(HaveOccurred())
			return output
		}
		readyInWest := func() string {
			return inWest("", "get", "hbd", "shop", "-o", `jsonpath={.status.conditions[?(@.type=="Ready")]['status','reason','message']}`)
		}
		inWest("", "create", "namespace", east.Namespace)
		inWest("", "create", "secret", "generic", "main", "--from-literal=token="+standin.Token)
		inWest(fmt.Sprintf(`{apiVersion: hashboard.dev/v1beta1, kind: Grafana, metadata: {name: main},
spec: {external: {url: %q, apiKey: {name: main, key: token}}}}
---
{apiVersion: hashboard.dev/v1beta1, kind: GrafanaDashboard, metadata: {name: shop}, spec: {resyncPeriod: 1s, json: %q}}`,
			east.Grafana.URL(), JSON("shop", "West")), "create", "-f", "-")
		west := Prepare(latest)
		west.Options.Namespaces = east.Options.Namespaces

		// Alone, the second cluster is a rebuilt one, and takes the dashboard back with no word.
		east.StopOperator()
		west.StartOperatorAs(second.Operator)
		Expect(east.ExpectTitle("shop", "West").ID).To(Equal(id))
		Eventually(readyInWest).Should(Equal("True Synced synced to " + east.Namespace + "/main"))

		east.StartOperator()
		const remedy = "give each cluster's Grafana resource its own spec.ownerID"
		east.ExpectFailure(shop, "SharedOwnerID", remedy)
		east.ExpectEvent(mainGrafana, "^Warning SharedOwnerID: .*"+remedy)
		Eventually(readyInWest).Should(ContainSubstring(remedy))
		Eventually(func() string { return inWest("", "get", "events", "--field-selector=involvedObject.kind=Grafana") }).Should(ContainSubstring(remedy))
		Consistently(func() int64 { return east.InGrafana("shop").Version }, 2500*time.Millisecond).Should(Equal(int64(4)))

		inWest("", "patch", "hbg", "main", "--type=merge", "-p", `{"spec": {"ownerID": "west"}}`)
		east.ExpectFailure(shop, "OtherOwner", `"west"`)
		Eventually(readyInWest).Should(Equal("True Synced synced to " + east.Namespace + "/main"))
	})
})
