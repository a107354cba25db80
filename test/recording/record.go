package recording

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
)

// Recorder watches the objects of one spec.
type Recorder struct {
	env *Env

	mu     sync.Mutex
	events []event
	// lost has the kinds whose watch has ended before the spec.
	lost []string
}

// event is a change to an object, or else a step. All kinds share one etcd, so their versions give one order.
type event struct {
	// position is twice the resourceVersion, and one more for a step.
	position uint64
	object   *unstructured.Unstructured
	deleted  bool
	step     Step
}

// Record starts to record what is in the spec's namespace, and the Application and AppProject that have its name.
func Record(env *Env) *Recorder {
	r := &Recorder{env: env}
	watcher, err := client.NewWithWatch(Cluster.Admin, client.Options{Mapper: Kube.RESTMapper()})
	Expect(err).NotTo(HaveOccurred())
	ctx, stop := context.WithCancel(env.Ctx)
	ginkgo.DeferCleanup(stop)
	// A watch from the newest version fails if the API server's cache of a quiet kind is behind.
	fromCache := func() client.ListOption { return &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}} }
	follow := func(kind schema.GroupVersionKind, scope client.ListOption) {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		// The API server starts its cache of a kind on first use, and ends the watches that come before it is ready.
		Eventually(watcher.List).WithArguments(ctx, list, scope, fromCache()).Should(Succeed())
		changes, err := watcher.Watch(ctx, list, scope, fromCache())
		Expect(err).NotTo(HaveOccurred())
		go func() {
			for change := range changes.ResultChan() {
				if o, ok := change.Object.(*unstructured.Unstructured); ok && o.GetKind() == kind.Kind {
					r.add(o.GetResourceVersion(), event{object: o, deleted: change.Type == watch.Deleted || o.GetDeletionTimestamp() != nil})
				}
			}
			if ctx.Err() == nil {
				r.mu.Lock()
				defer r.mu.Unlock()
				r.lost = append(r.lost, kind.Kind)
			}
		}()
	}
	for _, kind := range []schema.GroupVersionKind{
		corev1.SchemeGroupVersion.WithKind("ConfigMap"), corev1.SchemeGroupVersion.WithKind("Secret"),
		api.GroupVersion.WithKind("GrafanaDashboard"), api.GroupVersion.WithKind("GrafanaDashboardSet"), api.GroupVersion.WithKind("GrafanaDatasource"),
		{Group: "kustomize.toolkit.fluxcd.io", Version: "v1", Kind: "Kustomization"},
	} {
		follow(kind, client.InNamespace(env.Namespace))
	}
	for _, kind := range []string{"Application", "AppProject"} {
		follow(schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: kind}, client.MatchingFields{"metadata.name": env.Namespace})
	}
	return r
}

func (r *Recorder) add(version string, e event) {
	number, _ := strconv.ParseUint(version, 10, 64) // always a number
	if e.position = 2 * number; e.object == nil {
		e.position++
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, e)
}

// Note adds a step after all that has been written so far.
func (r *Recorder) Note(step Step) {
	var list corev1.LimitRangeList
	Expect(Kube.List(r.env.Ctx, &list, client.InNamespace(r.env.Namespace))).To(Succeed())
	r.add(list.ResourceVersion, event{step: step})
}

// Save writes the recording to Dir.
func (r *Recorder) Save(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	Expect(r.lost).To(BeEmpty(), "the watches of these kinds ended early")
	slices.SortStableFunc(r.events, func(a, b event) int { return cmp.Compare(a.position, b.position) })
	for r.events[len(r.events)-1].object != nil {
		r.events = r.events[:len(r.events)-1] // this is the clean-up after the last step
	}
	var file bytes.Buffer
	states, encoder := map[string][]byte{}, json.NewEncoder(&file)
	for _, e := range r.events {
		if e.object == nil || isFromApplier(e.object) && e.describeChange(states) {
			Expect(encoder.Encode(e.step)).To(Succeed())
		}
	}
	Expect(states).NotTo(BeEmpty(), "the watches should have seen the applier")
	recorded := toolsFolder.ReplaceAll(bytes.ReplaceAll(file.Bytes(), []byte(r.env.Namespace), []byte(placeholder)), []byte("TOOLS"))
	Expect(os.WriteFile(filepath.Join(Dir, name+".jsonl"), recorded, 0o600)).To(Succeed())
}

// toolsFolder matches the temporary folder that Flux names in its messages.
var toolsFolder = regexp.MustCompile(`/[\w/-]+/tools-\d+`)

// isFromApplier is false for what the spec and the operator create.
func isFromApplier(o *unstructured.Unstructured) bool {
	return isApplier(o) || o.GetAnnotations()["argocd.argoproj.io/tracking-id"] != "" || o.GetLabels()["kustomize.toolkit.fluxcd.io/name"] != ""
}

func isApplier(o *unstructured.Unstructured) bool {
	return slices.Contains([]string{"Application", "AppProject", "Kustomization"}, o.GetKind())
}

// describeChange sets the event's step, and returns false if nothing that is recorded has changed. states has the previous state of each object.
func (e *event) describeChange(states map[string][]byte) bool {
	e.step.Object = e.object.GetKind() + "/" + e.object.GetName()
	before, exists := states[e.step.Object]
	if e.step.Delete = e.deleted; e.deleted {
		delete(states, e.step.Object)
		return exists
	}
	after, err := json.Marshal(trim(e.object))
	Expect(err).NotTo(HaveOccurred())
	if states[e.step.Object], e.step.Patch = after, after; exists {
		e.step.Patch, err = jsonpatch.CreateMergePatch(before, after)
		Expect(err).NotTo(HaveOccurred())
	}
	return string(e.step.Patch) != "{}"
}

// trim drops what the API server and the operator write. It also drops the appliers' histories, health and messages, which are long.
func trim(o *unstructured.Unstructured) map[string]any {
	trimmed := o.DeepCopy()
	delete(trimmed.Object, "metadata")
	trimmed.SetNamespace(o.GetNamespace())
	trimmed.SetName(o.GetName())
	if !isApplier(o) {
		annotations := o.GetAnnotations()
		delete(annotations, api.ClaimsAnnotation)
		if len(annotations) > 0 {
			trimmed.SetAnnotations(annotations)
		}
		trimmed.SetLabels(o.GetLabels())
		delete(trimmed.Object, "status")
	}
	for _, path := range [][]string{{"history"}, {"health"}, {"summary"}, {"operationState", "message"}} {
		unstructured.RemoveNestedField(trimmed.Object, append([]string{"status"}, path...)...)
	}
	results, _, _ := unstructured.NestedFieldNoCopy(trimmed.Object, "status", "operationState", "syncResult", "resources")
	entries, _ := results.([]any)
	for _, entry := range entries {
		delete(entry.(map[string]any), "message")
	}
	return trimmed.Object
}
