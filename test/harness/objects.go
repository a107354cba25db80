package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/ownership"
)

// JSON is a small dashboard.
func JSON(uid, title string) string {
	return fmt.Sprintf(`{"uid": %q, "title": %q, "schemaVersion": 39, "panels": [{"id": 1, "type": "text"}]}`, uid, title)
}

// Inline is the line of a spec that holds JSON(uid, title).
func Inline(uid, title string) string { return fmt.Sprintf("json: %q\n", JSON(uid, title)) }

// Ref names one of our resources in the world's namespace.
type Ref struct{ Kind, Name string }

// Dashboard names a GrafanaDashboard.
func Dashboard(name string) Ref { return Ref{"GrafanaDashboard", name} }

// Folder names a GrafanaFolder.
func Folder(name string) Ref { return Ref{"GrafanaFolder", name} }

// Grafana names a Grafana.
func Grafana(name string) Ref { return Ref{"Grafana", name} }

// Object returns an empty object with the reference's kind and name.
func (w *World) Object(ref Ref) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(api.GroupVersion.WithKind(ref.Kind))
	object.SetNamespace(w.Namespace)
	object.SetName(ref.Name)
	return object
}

// TryApply applies a resource whose spec is this YAML.
func (w *World) TryApply(ref Ref, spec string) error {
	object := w.Object(ref)
	fields := map[string]any{}
	if err := yaml.Unmarshal([]byte(spec), &fields); err != nil {
		return err
	}
	object.Object["spec"] = fields
	return Kube.Apply(w.Ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("test"), client.ForceOwnership)
}

// Apply is TryApply that must succeed.
func (w *World) Apply(ref Ref, spec string) Ref {
	w.T.Helper()
	w.Expect(w.TryApply(ref, spec)).To(Succeed())
	return ref
}

// Patch merges this YAML into a resource.
func (w *World) Patch(ref Ref, patch string) {
	w.T.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(patch))
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(Kube.Patch(w.Ctx, w.Object(ref), client.RawPatch(types.MergePatchType, encoded))).To(Succeed())
}

// Delete asks for a resource to be deleted, and doesn't wait.
func (w *World) Delete(ref Ref) {
	w.T.Helper()
	w.Expect(Kube.Delete(w.Ctx, w.Object(ref))).To(Succeed())
}

// DeleteLongAgo is Delete as of an hour ago, for when no operator runs. The API
// server lets no deletion be backdated, but a claim's own time comes first.
func (w *World) DeleteLongAgo(ref Ref) {
	w.T.Helper()
	resource := &api.GrafanaDashboard{} // claims are alike in all kinds
	object := w.Object(ref)
	w.Expect(Kube.Get(w.Ctx, client.ObjectKeyFromObject(object), object)).To(Succeed())
	resource.Annotations = object.GetAnnotations()
	claims, err := ownership.Encode(object, ownership.Revise(ownership.ClaimsOf(resource), nil, func(string) bool { return true }, time.Now().Add(-time.Hour)))
	w.Expect(err).NotTo(HaveOccurred())
	w.Patch(ref, fmt.Sprintf("metadata: {annotations: {%s: %q}}", api.ClaimsAnnotation, claims))
	w.Delete(ref)
}

// Vanish removes a resource without its finalizer running, as losing the cluster would.
func (w *World) Vanish(ref Ref) {
	w.T.Helper()
	w.Patch(ref, "metadata: {finalizers: null}")
	w.Delete(ref)
	w.ExpectGone(ref)
}

// Create creates an object in the world's namespace.
func (w *World) Create(object client.Object) {
	w.T.Helper()
	object.SetNamespace(w.Namespace)
	w.Expect(Kube.Create(w.Ctx, object)).To(Succeed())
}

// SetConfigMap creates or updates a ConfigMap.
func (w *World) SetConfigMap(name string, labels, data map[string]string) {
	w.T.Helper()
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: name}}
	_, err := controllerutil.CreateOrPatch(w.Ctx, Kube, configMap, func() error {
		configMap.Labels, configMap.Data = labels, data
		return nil
	})
	w.Expect(err).NotTo(HaveOccurred())
}

// ConfigMap returns a ConfigMap, or nil.
func (w *World) ConfigMap(name string) *corev1.ConfigMap {
	var configMap corev1.ConfigMap
	if err := Kube.Get(w.Ctx, types.NamespacedName{Namespace: w.Namespace, Name: name}, &configMap); err != nil {
		w.Expect(client.IgnoreNotFound(err)).To(Succeed())
		return nil
	}
	return &configMap
}

// DeleteConfigMap deletes a ConfigMap.
func (w *World) DeleteConfigMap(name string) {
	w.T.Helper()
	w.Expect(Kube.Delete(w.Ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: name}})).To(Succeed())
}

// SetSecret creates or updates a Secret.
func (w *World) SetSecret(name string, data map[string]string) {
	w.T.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: name}}
	_, err := controllerutil.CreateOrUpdate(w.Ctx, Kube, secret, func() error {
		secret.Data, secret.StringData = nil, data
		return nil
	})
	w.Expect(err).NotTo(HaveOccurred())
}

// Kubectl runs the real kubectl in the world's namespace, and must succeed.
func (w *World) Kubectl(stdin string, args ...string) string {
	w.T.Helper()
	output, err := Cluster.Kubectl(stdin, append([]string{"--namespace", w.Namespace}, args...)...)
	w.Expect(err).NotTo(HaveOccurred())
	return output
}

// Files writes files into a new folder and returns it.
func (w *World) Files(files map[string]string) string {
	dir := w.T.TempDir()
	for name, content := range files {
		w.Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)).To(Succeed())
		w.Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
	}
	return dir
}
