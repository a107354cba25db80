// Package recording records what Argo CD or Flux writes to the API server during a scenario, and replays it without them.
//
// A recording is a file with one Step on each line. test/gitops writes them, and test/specs replays them.
package recording

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// Dir holds the recordings.
var Dir = filepath.Join(cluster.Root(), "test", "recording", "testdata")

// placeholder stands for the spec's namespace, which is also the name of its applier.
const placeholder = "NAMESPACE"

// Step is one of: a title for the steps that follow, a write, a deletion, a restart of the operator, or an expectation.
type Step struct {
	By string `json:"by,omitempty"`
	// Object is kind/name. Patch is a merge patch on its previous state.
	Object  string          `json:"object,omitempty"`
	Patch   json.RawMessage `json:"patch,omitempty"`
	Delete  bool            `json:"delete,omitempty"`
	Restart bool            `json:"restart,omitempty"`
	Expect  *Expectation    `json:"expect,omitempty"`
}

// CRDs returns minimal definitions of the appliers' kinds, and Argo CD's namespace.
func CRDs() string {
	const crd = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.%[2]s}
spec:
  group: %[2]s
  names: {kind: %[3]s, plural: %[1]ss}
  scope: Namespaced
  versions:
  - {name: %[4]s, served: true, storage: true, subresources: %[5]s, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`
	return "---\n{apiVersion: v1, kind: Namespace, metadata: {name: argocd}}\n" +
		fmt.Sprintf(crd, "application", "argoproj.io", "Application", "v1alpha1", "{}") +
		fmt.Sprintf(crd, "appproject", "argoproj.io", "AppProject", "v1alpha1", "{}") +
		fmt.Sprintf(crd, "kustomization", "kustomize.toolkit.fluxcd.io", "Kustomization", "v1", "{status: {}}")
}

// Replay repeats a recording's writes in the environment's namespace, and checks its expectations.
func Replay(env *Env, file string) {
	recorded, err := os.ReadFile(file)
	Expect(err).NotTo(HaveOccurred())
	states := map[string][]byte{}
	var inGrafana standin.Dashboard
	for line := range bytes.Lines(bytes.ReplaceAll(recorded, []byte(placeholder), []byte(env.Namespace))) {
		var step Step
		Expect(json.Unmarshal(line, &step)).To(Succeed())
		switch before, exists := states[step.Object]; {
		case step.By != "":
			ginkgo.By(step.By)
		case step.Restart:
			env.RestartOperator()
		case step.Expect != nil:
			inGrafana = step.Expect.Check(env, inGrafana)
		case step.Delete:
			Expect(client.IgnoreNotFound(Kube.Delete(env.Ctx, decode(before)))).To(Succeed())
			delete(states, step.Object)
		case !exists:
			// The tool created the object once an earlier one of that name was gone.
			Eventually(Kube.Create).WithArguments(env.Ctx, decode(step.Patch)).Should(Succeed())
			states[step.Object] = step.Patch
		default:
			states[step.Object], err = jsonpatch.MergePatch(before, step.Patch)
			Expect(err).NotTo(HaveOccurred())
			patch(env, decode(before), step.Patch)
		}
	}
	Expect(inGrafana.ID).NotTo(BeZero(), "the recording should have expectations")
}

func patch(env *Env, object *unstructured.Unstructured, merge []byte) {
	hasSubresource, raw := object.GetKind() == "Kustomization", client.RawPatch(types.MergePatchType, merge)
	// The keys of a patch are sorted, so status comes last.
	if hasSubresource && strings.HasPrefix(string(merge), `{"status":`) {
		Expect(Kube.Status().Patch(env.Ctx, object, raw)).To(Succeed())
	} else {
		Expect(Kube.Patch(env.Ctx, object, raw)).To(Succeed())
	}
}

func decode(encoded []byte) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	Expect(object.UnmarshalJSON(encoded)).To(Succeed())
	return object
}
