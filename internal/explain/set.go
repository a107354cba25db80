package explain

import (
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// explainSet lists a set's members, and explains each family as the source that it is to them.
func (e *explainer) explainSet(ctx context.Context, set *api.GrafanaDashboardSet) error {
	var dashboards api.GrafanaDashboardList
	if err := e.kube.List(ctx, &dashboards, client.InNamespace(set.Namespace), client.HasLabels{api.SetLabel}); err != nil {
		return err
	}
	statuses := map[types.NamespacedName]api.SyncStatus{}
	for _, member := range dashboards.Items {
		if !metav1.IsControlledBy(&member, set) {
			continue
		}
		status := member.GetSyncStatus()
		e.report.Members = append(e.report.Members, Member{member.Name, verdictOf(&member, status.Status)})
		if family := members.IDOf(&member).Family; statuses[family].Source == nil {
			statuses[family] = *status
		}
	}

	namespaces, err := e.namespacesOf(ctx, set)
	if err != nil {
		return err
	}
	for _, namespace := range namespaces {
		if err := e.explainFamilies(ctx, set, namespace, statuses); err != nil {
			return err
		}
	}
	return e.explainInstances(ctx, members.New(set, members.ID{}, ""), "each member has its own state there")
}

func (e *explainer) isSet() bool { return e.report.Kind == "GrafanaDashboardSet" }

func (e *explainer) explainFamilies(ctx context.Context, set *api.GrafanaDashboardSet, namespace string, statuses map[types.NamespacedName]api.SyncStatus) error {
	whole := source.Selecting("configMapSelector", namespace, &api.ConfigMapSelector{GenerationSelector: set.Spec.ConfigMapSelector})
	listed, err := e.list(ctx, whole)
	if err != nil {
		return err
	}
	families := sets.New[string]()
	for family := range statuses {
		if family.Namespace == namespace {
			families.Insert(family.Name)
		}
	}
	for _, o := range listed.entries {
		if whole.Matches(o.Object) {
			families.Insert(o.Family)
		}
	}

	for _, family := range sets.List(families) {
		ref := whole
		ref.Family = family
		status, hasMember := statuses[types.NamespacedName{Namespace: namespace, Name: family}]
		explained, err := e.explainRef(ctx, ref, status)
		if err != nil {
			return err
		}
		// A set can have thousands of ConfigMaps, so bodies are read only where there is something to find.
		if explained.Winner != "" && !listed.forbidden && (!hasMember || set.Status.Skipped > 0) {
			explained.Candidates[0].Why += e.skippedKeys(ctx, namespace, explained.Winner)
		}
		e.report.Sources = append(e.report.Sources, explained)
	}

	strangers := slices.DeleteFunc(slices.Clone(listed.entries), func(o entry) bool { return families.Has(o.Family) })
	if misses := nearMisses(whole, strangers, "", nil, true); len(misses) > 0 {
		e.report.Sources = append(e.report.Sources, Source{Field: whole.Field, Wants: e.describe(whole), Message: "these are left out", Candidates: misses})
	}
	return nil
}

func (e *explainer) skippedKeys(ctx context.Context, namespace, name string) string {
	data, err := e.readConfigMap(ctx, source.Object{Namespace: namespace, Name: name})
	if err != nil {
		return "; " + err.Error()
	}
	maps.DeleteFunc(data, render.LooksLikeDashboard)
	if len(data) == 0 {
		return ""
	}
	return "; keys that aren't dashboards: " + fault.List(slices.Sorted(maps.Keys(data)))
}

func (e *explainer) namespacesOf(ctx context.Context, set *api.GrafanaDashboardSet) (names []string, err error) {
	if set.Spec.NamespaceSelector == nil {
		return []string{set.Namespace}, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(set.Spec.NamespaceSelector)
	if err != nil {
		e.note("spec.namespaceSelector: %v", err)
		return nil, nil
	}
	list := metadataList("v1", "Namespace")
	if err = e.kube.List(ctx, list, client.MatchingLabelsSelector{Selector: selector}); apierrors.IsForbidden(err) {
		e.note("You may not list namespaces, so ConfigMaps outside %s are not shown.", set.Namespace)
		if selector.Matches(e.namespaceLabels(ctx)) {
			names = append(names, set.Namespace)
		}
		return names, nil
	}
	for _, namespace := range list.Items {
		names = append(names, namespace.Name)
	}
	return names, err
}
