package wait

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/desired"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/sandbox"
	"hashboard.dev/hashboard/internal/selection"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/workload"
)

const grafanaKind = "Grafana"

// rendering is what a resource rendered to. The fingerprint changes with its spec and its sources.
type rendering struct {
	fingerprint string
	summary     desired.Summary
	err         error
}

// checkResource checks a resource that is written to Grafana, and whose spec in the cluster is the wanted one.
func (w *waiter) checkResource(ctx context.Context, resource api.Resource) (Verdict, error) {
	declaration, status := kinds.Of(resource).Declare(resource), resource.GetSyncStatus()
	// A download's credentials don't change its content, so the user needs no right to read them.
	refs := slices.Concat(declaration.Layers, declaration.Jsonnet.Refs())
	if main := declaration.MainRef(); main != nil {
		refs = slices.Insert(refs, 0, *main)
	}
	if i := slices.IndexFunc(status.Instances, func(r api.InstanceStatus) bool { return r.ReplacedBy != "" }); i >= 0 {
		// Grafana has the other resource's content. That matters only if the manifests still declare this one.
		if record := status.Instances[i]; w.declares(resource) {
			return Verdict{}, fault.New(record.Reason, "%s: %s", record.Name, record.Message)
		}
		return Verdict{Skipped, api.ReasonStandby, "its applier has replaced it by " + status.Instances[i].ReplacedBy}, nil
	}
	picks, err := w.resolveAll(ctx, refs, status.Choices)
	if err != nil {
		return Verdict{}, err
	}
	want := desired.Summary{Digest: status.Digest}
	if len(declaration.Jsonnet.Artifacts()) == 0 {
		want, err = w.render(ctx, resource, declaration, picks)
	} else {
		// Nothing is downloaded here, so the status has to show that the operator has used these generations.
		err = w.checkReported(ctx, picks, status.Choices)
	}
	if err != nil {
		return Verdict{}, err
	}
	if err := w.checkReady(ctx, resource, status.Status, picks); err != nil {
		return Verdict{}, err
	}
	selected, err := w.selectedGrafanas(ctx, resource)
	if err != nil {
		return Verdict{}, err
	}
	return checkInstances(status, want, selected)
}

// declares reports whether the manifests have a resource or, for a set's member, both its set and its ConfigMap.
func (w *waiter) declares(resource api.Resource) bool {
	id := manifests.Identity{Kind: kinds.Of(resource).Name, Namespace: resource.GetNamespace(), Name: resource.GetName()}
	kind, name, isMember := members.SetOf(resource)
	set, _ := w.declared[manifests.Identity{Kind: kind.Name, Namespace: name.Namespace, Name: name.Name}].(api.Set)
	if !isMember || set == nil || w.declared[id] != nil {
		return w.declared[id] != nil
	}
	given, _ := members.CandidatesOf(w.given.Catalog, set, members.UndividedFamilyOf(resource)) // an invalid selector matches nothing
	return len(given) > 0
}

func (w *waiter) render(ctx context.Context, resource api.Resource, declaration adapter.Declaration, picks []source.Pick) (desired.Summary, error) {
	id := manifests.Identity{Kind: kinds.Of(resource).Name, Namespace: resource.GetNamespace(), Name: resource.GetName()}
	fingerprint := fmt.Sprint(resource.GetUID(), " ", resource.GetGeneration())
	for _, pick := range picks {
		fingerprint += fmt.Sprint(" ", pick.Ref.Field, " ", pick.Winner.UID, " ", pick.Winner.Version)
	}
	r := w.renderings[id]
	if r.fingerprint != fingerprint || errors.As(r.err, new(requestError)) || errors.Is(r.err, sandbox.ErrInterrupted) {
		// The picks are the cluster's objects even where the content is the manifests', because a Secret's uid is the key of a seal.
		r = rendering{fingerprint: fingerprint}
		r.summary, r.err = desired.Reader{Sources: w.wanted}.Summarize(ctx, resource, declaration, picks)
		w.renderings[id] = r
	}
	return r.summary, r.err
}

// checkReady fails unless Ready is true for the current spec. It returns a failure's own reason only if that failure is about these picks.
func (w *waiter) checkReady(ctx context.Context, resource metav1.Object, status api.Status, picks []source.Pick) error {
	if err := checkObserved(resource, status); err != nil {
		return err
	}
	ready := meta.FindStatusCondition(status.Conditions, api.ConditionReady)
	if ready.Status == metav1.ConditionTrue {
		return nil
	}
	if !fault.Transient(ready.Reason) {
		if err := w.checkReportedAfterEdits(ctx, resource, picks, status.Choices); err != nil {
			return fmt.Errorf("%w; its last report was %s: %s", err, ready.Reason, ready.Message)
		}
	}
	return fault.New(ready.Reason, "%s", ready.Message)
}

// selectedGrafanas returns the Grafanas that a resource selects now, which its status may not show yet.
func (w *waiter) selectedGrafanas(ctx context.Context, resource api.Resource) ([]string, error) {
	if kinds.Of(resource).Parents != nil {
		return nil, nil // its parents decide, and the user may have no right to read those
	}
	spec, own := resource.GetSyncSpec(), resource.GetNamespace()
	grafanas, err := w.grafanasIn(ctx, own)
	if err != nil {
		return nil, err
	}
	var namespaceLabels labels.Set
	if spec.AllowCrossNamespaceImport {
		var others []api.Grafana
		if others, namespaceLabels, err = w.grafanasElsewhere(ctx, resource); apierrors.IsForbidden(err) {
			w.notes.Insert("you may not list namespaces or the Grafanas in others, so of those only the ones in a resource's status are checked")
		} else if err != nil {
			return nil, err
		}
		grafanas = append(grafanas, others...)
	}
	return selection.Select(resource, namespaceLabels, grafanas).Names, nil
}

// grafanasElsewhere returns the Grafanas in other namespaces that a resource may select, and the labels by which they admit its namespace.
func (w *waiter) grafanasElsewhere(ctx context.Context, resource api.Resource) (others []api.Grafana, _ labels.Set, _ error) {
	own, err := w.cluster.get(ctx, manifests.Identity{Kind: namespaceKind, Name: resource.GetNamespace()})
	if own == nil {
		return nil, nil, err
	}
	namespaces := resource.GetSyncSpec().InstanceNamespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range namespaces {
		some, err := w.grafanasIn(ctx, namespace)
		if err != nil {
			return nil, nil, err
		}
		others = append(others, slices.DeleteFunc(some, func(g api.Grafana) bool { return g.Namespace == own.GetName() })...)
	}
	return others, own.GetLabels(), nil
}

func (w *waiter) grafanasIn(ctx context.Context, namespace string) (grafanas []api.Grafana, _ error) {
	objects, err := w.cluster.list(ctx, grafanaKind, namespace)
	for _, object := range objects {
		grafanas = append(grafanas, *object.(*api.Grafana))
	}
	return grafanas, err
}

// checkGrafana goes by status.choices, because a Grafana's status has no digest.
func (w *waiter) checkGrafana(ctx context.Context, g *api.Grafana) error {
	picks, err := w.resolveAll(ctx, workload.Refs(g), g.Status.Choices)
	if err != nil {
		return err
	}
	if err := w.checkReady(ctx, g, g.Status.Status, picks); err != nil {
		return err
	}
	return w.checkReported(ctx, picks, g.Status.Choices)
}
