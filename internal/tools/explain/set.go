package explain

import (
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	var existing []*api.GrafanaDashboard
	for _, member := range dashboards.Items {
		if !metav1.IsControlledBy(&member, set) {
			continue
		}
		e.report.Members = append(e.report.Members, Member{member.Name, verdictOf(&member, member.GetSyncStatus().Status)})
		existing = append(existing, &member)
	}
	slices.SortStableFunc(existing, func(a, b *api.GrafanaDashboard) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })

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

func (e *explainer) explainFamilies(ctx context.Context, set *api.GrafanaDashboardSet, namespace string, existing []*api.GrafanaDashboard) error {
	whole := source.Selecting("configMapSelector", namespace, &api.ConfigMapSelector{GenerationSelector: set.Spec.ConfigMapSelector})
	listed, err := e.list(ctx, whole)
	if err != nil {
		return err
	}
	whole.FolderAnnotation = set.Spec.FolderAnnotation
	families, statuses, followers := map[string][]string{}, map[string]api.SyncStatus{}, map[string][]*api.GrafanaDashboard{}
	for _, member := range existing {
		if family := members.IDOf(member).Family; family.Namespace == namespace {
			base := members.BaseOf(member).Name
			families[family.Name], followers[base] = member.Spec.ConfigMapSelector.Names, append(followers[base], member)
			if statuses[family.Name].Source == nil {
				statuses[family.Name] = *member.GetSyncStatus()
			}
		}
	}
	maps.Copy(families, e.divide(ctx, whole, listed.entries, followers))

	for _, family := range slices.Sorted(maps.Keys(families)) {
		ref := whole
		ref.Family, ref.Names = family, families[family]
		status, hasMember := statuses[family]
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

	strangers := slices.DeleteFunc(slices.Clone(listed.entries), func(o entry) bool {
		_, explained := families[o.Family]
		return explained || whole.Matches(o.Object)
	})
	if misses := nearMisses(whole, strangers, "", nil, true); len(misses) > 0 {
		e.report.Sources = append(e.report.Sources, Source{Field: whole.Field, Wants: e.describe(whole), Message: "these are left out", Candidates: misses})
	}
	return nil
}

// divide returns the names that each family is narrowed to, as the set's next pass would. followers are by base.
func (e *explainer) divide(ctx context.Context, whole source.Ref, entries []entry, followers map[string][]*api.GrafanaDashboard) map[string][]string {
	bases := map[string][]source.Object{}
	for _, o := range entries {
		if whole.Matches(o.Object) {
			bases[o.Family] = append(bases[o.Family], o.Object)
		}
	}
	families := map[string][]string{}
	var unsure []string
	for _, base := range slices.Sorted(maps.Keys(bases)) {
		candidates := slices.DeleteFunc(bases[base], func(o source.Object) bool { return o.Terminating })
		groups, err := e.resolver.Groups(ctx, candidates, whole.FolderAnnotation)
		if err != nil {
			e.note("The ConfigMaps of family %s can't be compared: %v.", base, err)
			continue
		}
		for family, part := range members.Divide(base, groups, followers[base], e.resolver.Catalog.HasFamily(whole)) {
			if families[family] = part.Names; part.Unsure {
				unsure = append(unsure, part.Names...)
			}
		}
	}
	if advice := members.Advice(unsure); advice != "" {
		e.note("The set %s.", advice)
	}
	return families
}

func (e *explainer) skippedKeys(ctx context.Context, namespace, name string) string {
	body, err := e.readConfigMap(ctx, source.Object{Namespace: namespace, Name: name})
	if err != nil {
		return "; " + err.Error()
	}
	data := body.Data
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
