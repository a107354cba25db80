package specs

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("A resource whose finalizer an admission policy refuses", Label("namespaces"), func() {
	It("says so, and delays no other namespace", func() {
		env, refused, other := newTenants()
		env.StartOperator()
		other.ExpectReady(other.Apply(shop, Inline("other", "Other")+crossing))
		allow := refuseFinalizers(refused)

		for ref, spec := range map[Ref]string{shop: Inline("shop", "A"), all: likeTheSidecar, contactPoint("ops"): webhook("ops")} {
			refused.ExpectFailure(refused.Apply(ref, spec+crossing), "KubernetesError", "no finalizers here")
			refused.ExpectEvent(ref, "^Warning KubernetesError: .*no finalizers here")
		}
		Expect(env.InGrafana("shop").UID).To(BeEmpty(), "nothing is written before the finalizer is there")
		Expect(addresses(env, "ops")()).To(BeEmpty())

		other.Delete(shop)
		Eventually(other.Exists, 15*time.Second).WithArguments(shop).Should(BeFalse(), "waiting for a successor would take 30 seconds")

		allow()
		refused.ExpectReady(shop)
	})
})

// refuseFinalizers has an admission policy refuse every finalizer on our resources in the environment's namespace.
func refuseFinalizers(env *Env) (allow func()) {
	policy := fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [hashboard.dev], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: ["*"]}]
  validations: [{expression: "!has(object.metadata.finalizers)", message: no finalizers here}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, env.Namespace)
	env.Kubectl(policy, "create", "-f", "-")
	Eventually(func() error {
		_, err := Cluster.Kubectl(`{"apiVersion": "hashboard.dev/v1beta1", "kind": "GrafanaFolder", "metadata": {"name": "f", "finalizers": ["a.b/c"]}, "spec": {}}`,
			"create", "--dry-run=server", "-n", env.Namespace, "-f", "-")
		return err
	}).Should(MatchError(ContainSubstring("no finalizers here")))
	return func() { env.Kubectl(policy, "delete", "-f", "-") }
}
