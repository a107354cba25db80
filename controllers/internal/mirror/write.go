package mirror

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/conversion"
	"hashboard.dev/hashboard/internal/fault"
)

const routeKind = "GrafanaNotificationPolicyRoute"

// notForArgoCD keeps Argo CD from pruning a mirror that has the label which it tracks by.
var notForArgoCD = map[string]string{
	"argocd.argoproj.io/sync-options":    "Prune=false,Delete=false",
	"argocd.argoproj.io/compare-options": "IgnoreExtraneous",
}

// labelsFor returns an active mirror's labels. They are the original's, which selectors and shards go by, apart from
// those that an applier would take for its own. Grafanas and routes keep kube.InstanceLabel, as resources select them by it.
func labelsFor(original *unstructured.Unstructured) map[string]string {
	all := labels.Merge(original.GetLabels(), labels.Set{kube.MirrorLabel: string(kube.MirrorActive)})
	selectable := original.GetKind() == conversion.GrafanaKind || original.GetKind() == routeKind
	maps.DeleteFunc(all, func(key, _ string) bool {
		return conversion.IsTrackingLabel(key) || key == kube.InstanceLabel && !selectable
	})
	return all
}

// writeMirror creates or updates the mirror, and reports whether it had to. The notes are emitted with each new spec of the original.
func (r *Reconciler) writeMirror(ctx context.Context, s *scope, want wanted) (written bool, err error) {
	typed := r.newResource(s.kind)
	encoded, _ := json.Marshal(map[string]any{"spec": want.spec}) // it was decoded from JSON
	if err := json.Unmarshal(encoded, typed); err != nil {
		return false, fault.New(api.ReasonInvalidSpec, "%s", fault.Decoding("", err))
	}
	stored := recordOf(s.mirror)
	current := record{UID: s.original.GetUID(), Generation: s.original.GetGeneration(), CRD: stored.CRD, LastResync: lastResync(s.original)}
	if !r.selects(s.original) {
		current.Generation = 0 // the notes on a Grafana wait until it is selected
	}
	if current.UID != stored.UID {
		crd, err := r.readCRD(ctx, s.oldKind)
		if client.IgnoreNotFound(err) != nil {
			return false, err
		}
		current.CRD = crd.UID
	}
	wantLabels, annotations := labelsFor(s.original), labels.Merge(notForArgoCD, labels.Set{recordAnnotation: current.String()})

	if s.mirror == nil {
		mirror := &unstructured.Unstructured{Object: map[string]any{"spec": want.spec}}
		mirror.SetGroupVersionKind(api.GroupVersion.WithKind(s.kind))
		mirror.SetNamespace(s.Namespace)
		mirror.SetName(s.Name)
		mirror.SetLabels(wantLabels)
		mirror.SetAnnotations(annotations)
		err = r.Cluster.Client.Create(ctx, mirror, client.FieldOwner(kube.MirrorManager))
	} else {
		annotations = labels.Merge(s.mirror.GetAnnotations(), annotations)
		// The specs are compared as Go types, in which an omitted field equals an empty one.
		if equality.Semantic.DeepEqual(specOf(typed), specOf(s.mirror)) && maps.Equal(wantLabels, s.mirror.GetLabels()) && maps.Equal(annotations, s.mirror.GetAnnotations()) {
			return false, nil
		}
		version := s.mirror.GetResourceVersion()
		err = r.patchMirror(ctx, s, map[string]any{"/spec": want.spec, "/metadata/labels": wantLabels, "/metadata/annotations": annotations})
		if err == nil && s.mirror.GetResourceVersion() == version {
			return false, nil // the difference is a webhook's, and no event will follow
		}
	}
	if err == nil && r.selects(s.original) && (current.UID != stored.UID || current.Generation != stored.Generation) {
		r.reportNotes(s, want.notes)
	}
	return err == nil, err
}

// setState changes a mirror's state, and suspends it if that state says so.
func (r *Reconciler) setState(ctx context.Context, s *scope, state kube.MirrorState) error {
	if kube.MirrorStateOf(s.mirror) == state {
		return nil
	}
	fields := map[string]any{"/metadata/labels": labels.Merge(s.mirror.GetLabels(), labels.Set{kube.MirrorLabel: string(state)})}
	// A route can't be suspended, and needn't be: only its policy writes the tree.
	if isSuspended(state) && s.kind != routeKind {
		fields["/spec/suspend"] = true
	}
	err := r.patchMirror(ctx, s, fields)
	if err == nil {
		log.FromContext(ctx).Info("The mirror has a new state", "state", state)
	}
	return err
}

func isSuspended(state kube.MirrorState) bool {
	return state == kube.MirrorUnserved || state == kube.MirrorContested
}

// releaseMirror makes an ordinary resource of a mirror to which a manifest has been applied. Its fields lose their
// manager and keep their values, so a uid that the manifest lacks stays, and a later apply can remove what it has set.
func (r *Reconciler) releaseMirror(ctx context.Context, s *scope) error {
	mirror := s.mirror.DeepCopyObject().(client.Object)
	delete(mirror.GetLabels(), kube.MirrorLabel)
	maps.DeleteFunc(mirror.GetAnnotations(), func(key, value string) bool {
		return key == recordAnnotation || value != "" && value == notForArgoCD[key]
	})
	others := slices.DeleteFunc(mirror.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == kube.MirrorManager })
	fields := map[string]any{"/metadata/labels": mirror.GetLabels(), "/metadata/annotations": mirror.GetAnnotations(), "/metadata/managedFields": others}

	manifestSuspends := strings.Contains(mirror.GetAnnotations()[corev1.LastAppliedConfigAnnotation], `"suspend":true`) ||
		slices.ContainsFunc(others, func(entry metav1.ManagedFieldsEntry) bool { return kube.Manages(entry, "suspend") })
	if isSuspended(kube.MirrorStateOf(s.mirror)) && s.kind != routeKind && !manifestSuspends {
		fields["/spec/suspend"] = nil
	}
	return r.patchMirror(ctx, s, fields)
}

// patchMirror replaces the fields at these JSON pointers. It fails with a conflict if the mirror has changed since it was read.
// A merge patch would not do, because a spec may hold nulls.
func (r *Reconciler) patchMirror(ctx context.Context, s *scope, fields map[string]any) error {
	fields["/metadata/resourceVersion"] = s.mirror.GetResourceVersion()
	var operations []map[string]any
	for path, value := range fields {
		operations = append(operations, map[string]any{"op": "add", "path": path, "value": value})
	}
	patch, err := json.Marshal(operations)
	if err != nil {
		return err
	}
	patched := r.newResource(s.kind)
	patched.SetNamespace(s.Namespace)
	patched.SetName(s.Name)
	if err := r.Cluster.Client.Patch(ctx, patched, client.RawPatch(types.JSONPatchType, patch), client.FieldOwner(kube.MirrorManager)); err != nil {
		return err
	}
	s.mirror = patched
	return nil
}

func specOf(resource client.Object) map[string]any {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(resource) // our own types always convert
	spec, _ := fields["spec"].(map[string]any)
	return spec
}
