package harness

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/jsonpath"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// JSON is a small dashboard.
func JSON(uid, title string) string {
	return fmt.Sprintf(`{"uid": %q, "title": %q, "schemaVersion": 39, "panels": [{"id": 1, "type": "text"}]}`, uid, title)
}

// Inline is the line of a spec that holds JSON(uid, title).
func Inline(uid, title string) string { return fmt.Sprintf("json: %q\n", JSON(uid, title)) }

// Ref names one of our resources in the environment's namespace.
type Ref struct{ Kind, Name string }

// Dashboard names a GrafanaDashboard.
func Dashboard(name string) Ref { return Ref{"GrafanaDashboard", name} }

// Folder names a GrafanaFolder.
func Folder(name string) Ref { return Ref{"GrafanaFolder", name} }

// Grafana names a Grafana.
func Grafana(name string) Ref { return Ref{"Grafana", name} }

// Object returns an empty object with the reference's kind and name.
func (env *Env) Object(ref Ref) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(api.GroupVersion.WithKind(ref.Kind))
	object.SetNamespace(env.Namespace)
	object.SetName(ref.Name)
	return object
}

// TryApply applies a resource whose spec is this YAML, and returns the API server's refusal.
func (env *Env) TryApply(ref Ref, spec string) error { return env.TryApplyLabelled(ref, nil, spec) }

// TryApplyLabelled is TryApply for a resource with labels.
func (env *Env) TryApplyLabelled(ref Ref, labels map[string]string, spec string) error {
	object := env.Object(ref)
	object.SetLabels(labels)
	fields := map[string]any{}
	if err := yaml.Unmarshal([]byte(spec), &fields); err != nil {
		return err
	}
	object.Object["spec"] = fields
	return Kube.Apply(env.Ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("test"), client.ForceOwnership)
}

// Apply applies a resource whose spec is this YAML, and fails the spec if the API server refuses it.
func (env *Env) Apply(ref Ref, spec string) Ref {
	ginkgo.GinkgoHelper()
	Expect(env.TryApply(ref, spec)).To(Succeed())
	return ref
}

// Patch merges this YAML into a resource.
func (env *Env) Patch(ref Ref, patch string) {
	ginkgo.GinkgoHelper()
	encoded, err := yaml.YAMLToJSON([]byte(patch))
	Expect(err).NotTo(HaveOccurred())
	Expect(Kube.Patch(env.Ctx, env.Object(ref), client.RawPatch(types.MergePatchType, encoded))).To(Succeed())
}

// Delete asks for a resource to be deleted, and doesn't wait.
func (env *Env) Delete(ref Ref) {
	ginkgo.GinkgoHelper()
	Expect(Kube.Delete(env.Ctx, env.Object(ref))).To(Succeed())
}

// DeleteLongAgo deletes a resource as if that had happened an hour ago, while no operator runs.
// The API server can't backdate a deletion, but the operator goes by the time in a claim if there is one.
func (env *Env) DeleteLongAgo(ref Ref) {
	ginkgo.GinkgoHelper()
	object := env.Get(ref)
	var annotation struct {
		ResourceUID string           `json:"resourceUID"`
		Claims      []map[string]any `json:"claims"`
	}
	Expect(json.Unmarshal([]byte(object.GetAnnotations()[api.ClaimsAnnotation]), &annotation)).To(Succeed())
	for _, claim := range annotation.Claims {
		claim["leaving"] = metav1.NewTime(time.Now().Add(-time.Hour))
	}
	backdated, err := json.Marshal(annotation)
	Expect(err).NotTo(HaveOccurred())
	env.Patch(ref, fmt.Sprintf("metadata: {annotations: {%s: %q}}", api.ClaimsAnnotation, backdated))
	env.Delete(ref)
}

// ForceDelete removes a resource without its finalizer running, as losing the cluster would.
func (env *Env) ForceDelete(ref Ref) {
	ginkgo.GinkgoHelper()
	env.Patch(ref, "metadata: {finalizers: null}")
	env.Delete(ref)
	env.ExpectGone(ref)
}

// Create creates an object in the environment's namespace.
func (env *Env) Create(object client.Object) {
	ginkgo.GinkgoHelper()
	object.SetNamespace(env.Namespace)
	Expect(Kube.Create(env.Ctx, object)).To(Succeed())
}

// SetConfigMap creates or updates a ConfigMap.
func (env *Env) SetConfigMap(name string, labels, data map[string]string) {
	ginkgo.GinkgoHelper()
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: name}}
	_, err := controllerutil.CreateOrPatch(env.Ctx, Kube, configMap, func() error {
		configMap.Labels, configMap.Data = labels, data
		return nil
	})
	Expect(err).NotTo(HaveOccurred())
}

// ConfigMap returns a ConfigMap, or nil.
func (env *Env) ConfigMap(name string) *corev1.ConfigMap {
	var configMap corev1.ConfigMap
	if err := Kube.Get(env.Ctx, types.NamespacedName{Namespace: env.Namespace, Name: name}, &configMap); err != nil {
		Expect(client.IgnoreNotFound(err)).To(Succeed())
		return nil
	}
	return &configMap
}

// DeleteConfigMap deletes a ConfigMap.
func (env *Env) DeleteConfigMap(name string) {
	ginkgo.GinkgoHelper()
	Expect(Kube.Delete(env.Ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: name}})).To(Succeed())
}

// SetSecret creates or updates a Secret.
func (env *Env) SetSecret(name string, data map[string]string) {
	ginkgo.GinkgoHelper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: name}}
	_, err := controllerutil.CreateOrUpdate(env.Ctx, Kube, secret, func() error {
		secret.Data, secret.StringData = nil, data
		return nil
	})
	Expect(err).NotTo(HaveOccurred())
}

// Kubectl runs the real kubectl in the environment's namespace, and must succeed.
func (env *Env) Kubectl(stdin string, args ...string) string {
	ginkgo.GinkgoHelper()
	output, err := Cluster.Kubectl(stdin, append([]string{"--namespace", env.Namespace}, args...)...)
	Expect(err).NotTo(HaveOccurred())
	return output
}

// Files writes files into a new folder and returns it.
func Files(files map[string]string) string {
	dir := ginkgo.GinkgoT().TempDir()
	for name, content := range files {
		Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
	}
	return dir
}

// JSONPath prints what `kubectl get -o jsonpath` would, without the cost of starting kubectl.
// A reference with no name stands for the list of its kind.
func (env *Env) JSONPath(ref Ref, template string) string {
	ginkgo.GinkgoHelper()
	var content runtime.Unstructured
	if ref.Name == "" {
		list := &unstructured.UnstructuredList{Object: env.Object(ref).Object}
		Expect(Kube.List(env.Ctx, list, client.InNamespace(env.Namespace))).To(Succeed())
		content = list
	} else {
		content = env.Get(ref)
	}
	path := jsonpath.New("").AllowMissingKeys(true)
	Expect(path.Parse(template)).To(Succeed())
	var printed strings.Builder
	Expect(path.Execute(&printed, content.UnstructuredContent())).To(Succeed())
	return printed.String()
}

// Get reads a resource, which must exist.
func (env *Env) Get(ref Ref) *unstructured.Unstructured {
	ginkgo.GinkgoHelper()
	object := env.Object(ref)
	Expect(Kube.Get(env.Ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
	return object
}
