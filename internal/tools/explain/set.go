package explain

import (
	"cmp"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
)

// explainSet lists a set's members, and explains which generation of each family they read.
func (e *explainer) explainSet(ctx context.Context, set *api.GrafanaDashboardSet) error {
	var dashboards api.GrafanaDashboardList
	if err := e.kube.List(ctx, &dashboards, client.InNamespace(set.Namespace), client.HasLabels{api.SetLabel}); err != nil {
		return err
	}
	var existing []*api.GrafanaDashboard
	for _, member := range dashboards.Items {
		if !metav1.IsControlledBy(&member, set) {
			continue
		}
		e.report.Members = append(e.report.Members, Member{member.Name, verdictOf(&member, member.GetSyncStatus().Status)})
		existing = append(existing, &member)
	}
	members.SortOldestFirst(existing)

	namespaces, err := e.namespacesOf(ctx, set)
	if err != nil {
		return err
	}
	for _, namespace := range namespaces {
		if err := e.explainFamilies(ctx, set, namespace, existing); err != nil {
			return err
		}
	}
	return e.explainInstances(ctx, members.New(set, members.ID{}, ""), "each member has its own state there")
}

func (e *explainer) isSet() bool { return e.report.Kind == "GrafanaDashboardSet" }

// explainFamilies explains each family in one namespace, and the ConfigMaps there that the set nearly selects.
func (e *explainer) explainFamilies(ctx context.Context, set *api.GrafanaDashboardSet, namespace string, existing []*api.GrafanaDashboard) error {
	all := members.SourceRef(set, types.NamespacedName{Namespace: namespace})
	all.FolderAnnotation = set.Spec.FolderAnnotation
	listed, err := e.list(ctx, all)
	if err != nil {
		return err
	}
	families, membersOf := e.familiesOf(ctx, set, namespace, listed.entries, existing), map[types.NamespacedName][]*api.GrafanaDashboard{}
	for _, member := range existing {
		family := members.IDOf(member).Family
		membersOf[family] = append(membersOf[family], member)
	}
	for _, name := range members.SortedNames(families) {
		ref := all
		ref.Family, ref.Names = name.Name, families[name].Names
		var status api.SyncStatus
		hasMembers := len(membersOf[name]) > 0
		if hasMembers {
			// Oldest skips terminating members, whose dashboards may still be in Grafana.
			status = *cmp.Or(members.Oldest(name, membersOf[name]), membersOf[name][0]).GetSyncStatus()
		}
		explained, err := e.explainRef(ctx, ref, status)
		if err != nil {
			return err
		}
		// A set can have thousands of ConfigMaps, so bodies are read only where there is something to find.
		if explained.Winner != "" && !listed.forbidden && (!hasMembers || set.Status.Skipped > 0) {
			explained.Candidates[0].Why += e.skippedKeys(ctx, namespace, explained.Winner)
		}
		e.report.Sources = append(e.report.Sources, explained)
	}

	unselected := slices.DeleteFunc(slices.Clone(listed.entries), func(o entry) bool {
		_, explained := families[types.NamespacedName{Namespace: namespace, Name: o.Family}]
		return explained || all.Matches(o.Object)
	})
	if misses := nearMisses(all, unselected, "", nil, true); len(misses) > 0 {
		e.report.Sources = append(e.report.Sources, Source{Field: all.Field, Wants: e.describe(all), Message: "these are left out", Candidates: misses})
	}
	return nil
}

// familiesOf returns the families that the set's next reconcile would find in a namespace,
// and those that have only members or terminating ConfigMaps left. Their keys and folders are not read.
func (e *explainer) familiesOf(ctx context.Context, set *api.GrafanaDashboardSet, namespace string, entries []entry, existing []*api.GrafanaDashboard) members.Families {
	families := members.Families{}
	for _, o := range entries {
		if name := (types.NamespacedName{Namespace: namespace, Name: o.Family}); o.Terminating && members.SourceRef(set, name).Matches(o.Object) {
			families[name] = members.Family{}
		}
	}
	for _, member := range existing {
		if name := members.IDOf(member).Family; name.Namespace == namespace {
			families[name] = members.Family{Names: member.Spec.ConfigMapSelector.Names}
		}
	}
	candidates, err := members.Candidates(e.resolver.Catalog, set, []string{namespace})
	if err != nil {
		e.note("%v", err)
	}
	expander, existingByFamily := members.Expander{Set: set, Resolver: e.resolver}, members.ByUndividedFamily(existing)
	for _, undivided := range members.SortedNames(candidates) {
		parts, err := expander.Divide(ctx, undivided, candidates[undivided], existingByFamily[undivided])
		if err != nil {
			e.note("The ConfigMaps of family %s can't be compared: %v.", undivided.Name, err)
		}
		for name, part := range parts {
			families[name] = members.Family{Names: part.Names, Ambiguous: part.Ambiguous}
		}
	}
	// With no keys or folders read, the only possible warning is the one about ambiguous ConfigMaps.
	for _, warning := range members.Warnings(families) {
		e.note("The set %s.", warning)
	}
	return families
}

func (e *explainer) skippedKeys(ctx context.Context, namespace, name string) string {
	body, err := e.readConfigMap(ctx, source.Object{Namespace: namespace, Name: name})
	if err != nil {
		return "; " + err.Error()
	}
	if skipped := members.Read(body, source.FolderRule{}).SkippedKeys(); len(skipped) > 0 {
		return "; keys that aren't dashboards: " + fault.List(skipped)
	}
	return ""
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
