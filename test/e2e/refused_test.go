package e2e

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

// refuseFinalizers has an admission policy refuse every finalizer on our resources in the world's namespace.
func refuseFinalizers(w *World) (allow func()) {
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
spec: {policyName: %[1]s, validationActions: [Deny]}`, w.Namespace)
	w.Kubectl(policy, "create", "-f", "-")
	w.Eventually(func() error {
		_, err := Cluster.Kubectl(`{"apiVersion": "hashboard.dev/v1beta1", "kind": "GrafanaFolder", "metadata": {"name": "f", "finalizers": ["a.b/c"]}, "spec": {}}`,
			"create", "--dry-run=server", "-n", w.Namespace, "-f", "-")
		return err
	}).Should(MatchError(ContainSubstring("no finalizers here")))
	return func() { w.Kubectl(policy, "delete", "-f", "-") }
}

func TestAResourceWhosePatchIsRefusedSaysSoAndDelaysNoOtherNamespace(t *testing.T) {
	w, refused, other := newTenants(t)
	w.StartOperator()
	other.ExpectReady(other.Apply(shop, Inline("other", "Other")+crossing))
	allow := refuseFinalizers(refused)

	for ref, spec := range map[Ref]string{shop: Inline("shop", "A"), all: likeTheSidecar} {
		refused.ExpectFailure(refused.Apply(ref, spec+crossing), "KubernetesError", "no finalizers here")
		refused.ExpectEvent(ref, "^Warning KubernetesError: .*no finalizers here")
	}
	w.Expect(w.Held("shop").UID).To(BeEmpty(), "nothing is written before the finalizer is there")

	other.Delete(shop)
	w.Eventually(other.Exists, 15*time.Second).WithArguments(shop).Should(BeFalse(), "waiting for a successor would take 30 seconds")

	allow()
	refused.ExpectReady(shop)
}
