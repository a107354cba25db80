package specs

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	. "hashboard.dev/hashboard/test/harness"
)

const mirrorLabel = "hashboard.dev/mirror"

// serveKinds starts an operator that serves these kinds of grafana-operator's, in place of the one that runs.
func serveKinds(env *Env, kinds ...string) *Env {
	env.Options.Mirrors.Kinds, env.Options.Mirrors.Retry = kinds, 200*time.Millisecond
	env.RestartOperator()
	return env
}

func mergePatch(text string) client.Patch {
	encoded, err := yaml.YAMLToJSON([]byte(text))
	Expect(err).NotTo(HaveOccurred())
	return client.RawPatch(types.MergePatchType, encoded)
}

// oldObject returns an empty object of v5's with the reference's kind and name.
func oldObject(env *Env, ref Ref) *unstructured.Unstructured {
	object := env.Object(ref)
	object.SetAPIVersion(v5.group + "/" + v5.version)
	return object
}

// tryApplyOld applies an object of v5's, which selects every Grafana unless it is one.
func tryApplyOld(env *Env, ref Ref, labels map[string]string, spec string) error {
	object, fields := oldObject(env, ref), map[string]any{}
	if ref.Kind != "Grafana" {
		fields["instanceSelector"] = map[string]any{}
	}
	Expect(yaml.Unmarshal([]byte(spec), &fields)).To(Succeed())
	object.SetLabels(labels)
	object.Object["spec"] = fields
	return Kube.Apply(env.Ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("test"), client.ForceOwnership)
}

func applyOld(env *Env, ref Ref, spec string) {
	GinkgoHelper()
	Expect(tryApplyOld(env, ref, nil, spec)).To(Succeed())
}

func getOld(env *Env, ref Ref) *unstructured.Unstructured {
	GinkgoHelper()
	object := oldObject(env, ref)
	Expect(Kube.Get(env.Ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
	return object
}

func oldExists(env *Env, ref Ref) bool {
	object := oldObject(env, ref)
	return Kube.Get(env.Ctx, client.ObjectKeyFromObject(object), object) == nil
}

func patchOld(env *Env, ref Ref, patch string) {
	GinkgoHelper()
	Expect(Kube.Patch(env.Ctx, oldObject(env, ref), mergePatch(patch))).To(Succeed())
}

func patchOldStatus(env *Env, ref Ref, fields string) {
	GinkgoHelper()
	Expect(Kube.Status().Patch(env.Ctx, oldObject(env, ref), mergePatch("status: {"+fields+"}"))).To(Succeed())
}

func deleteOld(env *Env, ref Ref) {
	GinkgoHelper()
	Expect(Kube.Delete(env.Ctx, oldObject(env, ref))).To(Succeed())
}

// markSynced leaves what a reconcile of v5's did a minute ago, with these further fields in the status.
func markSynced(env *Env, ref Ref, fields string) {
	GinkgoHelper()
	markSyncedAt(env, ref, time.Now().Add(-time.Minute), fields)
}

func markSyncedAt(env *Env, ref Ref, at time.Time, fields string) {
	GinkgoHelper()
	patchOldStatus(env, ref, fmt.Sprintf("lastResync: %q, %s", at.UTC().Format(time.RFC3339), fields))
	patchOld(env, ref, "metadata: {finalizers: [operator.grafana.com/finalizer]}")
}

// expectOldCondition waits for a condition of an original's current generation, and returns the whole status.
func expectOldCondition(env *Env, ref Ref, conditionType, value string, parts ...string) (status map[string]any) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		object := getOld(env, ref)
		status, _ = object.Object["status"].(map[string]any)
		matchers := []OmegaMatcher{
			HaveKeyWithValue("type", conditionType), HaveKeyWithValue("status", value), HaveKeyWithValue("observedGeneration", object.GetGeneration()),
		}
		for _, part := range parts {
			matchers = append(matchers, HaveKeyWithValue("message", ContainSubstring(part)))
		}
		g.Expect(status).To(HaveKeyWithValue("conditions", ContainElement(And(matchers...))))
	}).WithPolling(100 * time.Millisecond).Should(Succeed())
	return status
}

func expectSynchronized(env *Env, ref Ref) map[string]any {
	GinkgoHelper()
	return expectOldCondition(env, ref, ref.Kind[len("Grafana"):]+"Synchronized", "True")
}

// expectMirrorState waits for a mirror's label. An ordinary resource has "".
func expectMirrorState(env *Env, ref Ref, state string) {
	GinkgoHelper()
	Eventually(func() (string, error) {
		object := env.Object(ref)
		err := Kube.Get(env.Ctx, client.ObjectKeyFromObject(object), object)
		return object.GetLabels()[mirrorLabel], err
	}).WithPolling(100 * time.Millisecond).Should(Equal(state))
}
