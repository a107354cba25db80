package explain

import (
	"cmp"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
)

// explainSet lists a set's members, and explains which generation of each family they are from.
func (e *explainer) explainSet(ctx context.Context, set api.Set) error {
	existing, err := e.membersOf(ctx, set)
	if err != nil {
		return err
	}
	for _, member := range existing {
		listed := Member{Name: member.GetName(), Kind: members.KindName(member), Verdict: VerdictOf(member, member.GetSyncStatus().Status)}
		if from := members.SourceOf(member); from.Name != "" {
			listed.Source = from.String()
		}
		e.report.Members = append(e.report.Members, listed)
	}
	sortFailuresFirst(e.report.Members)
	e.report.Failures = set.GetSetStatus().Failures

	namespaces, err := e.namespacesOf(ctx, set)
	if err != nil {
		return err
	}
	if err := e.explainSources(ctx, members.EnvRefs(set), api.SyncStatus{Status: set.GetSetStatus().Status}); err != nil {
		return err
	}
	for _, all := range members.SourceRefs(set, namespaces) {
		if err := e.explainFamilies(ctx, set, all, existing); err != nil {
			return err
		}
	}
	return e.explainInstances(ctx, members.Empty(set), "each member has its own state there")
}

// membersOf returns a set's members, oldest first.
func (e *explainer) membersOf(ctx context.Context, set api.Set) (existing []api.Resource, _ error) {
	for _, kind := range kinds.All {
		list := kind.NewList()
		if !slices.Contains(members.KindOf(set).MemberKinds, kind.Name) {
			continue
		} else if err := e.kube.List(ctx, list, client.InNamespace(set.GetNamespace()), client.HasLabels{api.SetLabel}); err != nil {
			return nil, err
		}
		for _, member := range itemsOf(list) {
			if metav1.IsControlledBy(member, set) {
				existing = append(existing, member.(api.Resource))
			}
		}
	}
	members.SortOldestFirst(existing)
	return existing, nil
}

// sortFailuresFirst puts the members that have failed before those that are under way, and those before the ready ones.
func sortFailuresFirst(all []Member) {
	rank := func(m Member) int {
		return slices.Index([]bool{!m.Ready && m.Reason != api.ReasonProgressing, !m.Ready, true}, true)
	}
	slices.SortFunc(all, func(a, b Member) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Name, b.Name)) })
}

func (e *explainer) isSet() bool {
	_, isSet := members.KindNamed(e.report.Kind)
	return isSet
}

// explainFamilies explains each family of one kind in one namespace, and the objects there that the set nearly selects.
func (e *explainer) explainFamilies(ctx context.Context, set api.Set, all source.Ref, existing []api.Resource) error {
	listed, err := e.list(ctx, all)
	if err != nil {
		return err
	}
	families, membersOf := e.familiesOf(ctx, set, all, listed.entries, existing), map[members.FamilyName][]api.Resource{}
	for _, member := range existing {
		family := members.IDOf(member).Family
		membersOf[family] = append(membersOf[family], member)
	}
	for _, name := range members.SortedNames(families) {
		ref, own := all, membersOf[name]
		ref.Family, ref.Names = name.Name, families[name].Names
		var status api.SyncStatus
		if members.KindOf(set).Copies {
			ref, status.Status = members.FileRef(set, name), set.GetSetStatus().Status
		} else if len(own) > 0 {
			// Oldest skips terminating members, whose dashboards may still be in Grafana.
			status = *cmp.Or(members.Oldest(name, own), own[0]).GetSyncStatus()
		}
		explained, err := e.explainRef(ctx, ref, status)
		if err != nil {
			return err
		}
		// A set can have thousands of ConfigMaps, so bodies are read only where there is something to find.
		skipped := ""
		if explained.Winner != "" && !listed.forbidden && ref.Kind == source.ConfigMap && (len(own) == 0 || set.GetSetStatus().Skipped > 0) {
			skipped = e.skippedKeys(ctx, set, source.Object{Kind: ref.Kind, Namespace: ref.Namespace, Name: explained.Winner})
			explained.Candidates[0].Why += skipped
		}
		explained.routine = explained.Message+skipped == "" && len(explained.Candidates) == 1
		e.report.Sources = append(e.report.Sources, explained)
	}

	unselected := slices.DeleteFunc(slices.Clone(listed.entries), func(o entry) bool {
		_, explained := families[members.FamilyOf(o.Object)]
		return explained || all.Matches(o.Object)
	})
	if misses := nearMisses(all, unselected, "", nil, true); len(misses) > 0 {
		e.report.Sources = append(e.report.Sources, Source{Field: all.Field, Wants: e.describe(all), Message: "these are left out", Candidates: misses})
	}
	return nil
}

// familiesOf returns the families that the set's next reconcile would find in a namespace,
// and those that have only members or terminating ConfigMaps left. Their keys and folders are not read.
func (e *explainer) familiesOf(ctx context.Context, set api.Set, all source.Ref, entries []entry, existing []api.Resource) members.Families {
	families := members.Families{}
	for _, o := range entries {
		if o.Terminating && all.Matches(o.Object) {
			families[members.FamilyOf(o.Object)] = members.Family{}
		}
	}
	for _, member := range existing {
		if name := members.IDOf(member).Family; name.Kind == all.Kind && name.Namespace == all.Namespace {
			families[name] = members.Family{Names: members.SelectedNames(member)}
		}
	}
	candidates, err := members.Candidates(e.resolver.Catalog, set, []string{all.Namespace})
	if err != nil {
		e.note("%v", err)
	}
	expander, existingByFamily := members.Expander{Set: set, Resolver: e.resolver}, members.ByUndividedFamily(existing)
	for _, undivided := range members.SortedNames(candidates) {
		if undivided.Kind != all.Kind || undivided.Namespace != all.Namespace {
			continue
		} else if members.KindOf(set).Copies {
			families[undivided] = members.Family{}
			continue
		}
		parts, err := expander.Divide(ctx, undivided, candidates[undivided], existingByFamily[undivided])
		if err != nil {
			e.note("The ConfigMaps of family %s can't be compared: %v.", undivided.Name, err)
		}
		for name, part := range parts {
			families[name] = members.Family{Names: part.Names, Ambiguous: part.Ambiguous}
		}
	}
	// With no keys or folders read, the only possible warning is the one about ambiguous ConfigMaps.
	for _, warning := range members.Warnings(set, families) {
		e.note("The set %s.", warning)
	}
	return families
}

func (e *explainer) skippedKeys(ctx context.Context, set api.Set, configMap source.Object) string {
	body, err := e.readConfigMap(ctx, configMap)
	if err != nil {
		return "; " + err.Error()
	}
	what := "dashboards"
	if members.KindOf(set).Copies {
		what = "provisioning files"
	}
	if skipped := members.Read(set, members.Env{}, configMap, body).SkippedKeys(); len(skipped) > 0 {
		return "; keys that aren't " + what + ": " + fault.List(skipped)
	}
	return ""
}

func (e *explainer) namespacesOf(ctx context.Context, set api.Set) (names []string, err error) {
	if set.GetNamespaceSelector() == nil {
		return []string{set.GetNamespace()}, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(set.GetNamespaceSelector())
	if err != nil {
		e.note("spec.namespaceSelector: %v", err)
		return nil, nil
	}
	list := metadataList("v1", "Namespace")
	if err = e.kube.List(ctx, list, client.MatchingLabelsSelector{Selector: selector}); apierrors.IsForbidden(err) {
		e.note("You may not list namespaces, so ConfigMaps outside %s are not shown.", set.GetNamespace())
		if selector.Matches(e.namespaceLabels(ctx)) {
			names = append(names, set.GetNamespace())
		}
		return names, nil
	}
	for _, namespace := range list.Items {
		names = append(names, namespace.Name)
	}
	return names, err
}
