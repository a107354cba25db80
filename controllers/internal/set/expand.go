package set

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
)

// expansion is what the objects of one undivided family declare.
type expansion struct {
	families members.Families
	// contents is keyed by members.ReadKey. It spares the next reconcile from reading unchanged objects.
	contents map[string]members.Family
}

// rulesNotListed is the reason why PrometheusRules can't be watched.
type rulesNotListed struct{ error }

func (e rulesNotListed) Unwrap() error { return e.error }

// expand returns what the current generation of each family holds, and keeps the expansions in st.
func (r *Reconciler) expand(ctx context.Context, set api.Set, existing []api.Resource, st *state) outcome {
	candidates, err := r.candidates(ctx, set)
	var envPicks []source.Pick
	if err == nil {
		envPicks, err = r.loadEnv(ctx, set, &st.env)
	}
	if err != nil {
		return outcome{expandErr: err, choices: set.GetSetStatus().Choices}
	}

	if r.Kind.Copies && len(existing) == 0 {
		// After a restore from backup the members are not the set's yet, and only they know which generations were in use.
		existing = r.listLabelled(ctx, set)
	}
	names, existingByFamily := slices.Collect(maps.Keys(candidates)), members.ByUndividedFamily(existing)
	expansions := inParallel(r.Options.Workers, names, func(name members.FamilyName) expansion {
		return r.expandFamily(ctx, set, st.env, name, candidates[name], existingByFamily[name], st.expansions[name])
	})
	families := members.Families{}
	clear(st.expansions)
	for i, name := range names {
		st.expansions[name] = expansions[i]
		maps.Copy(families, expansions[i].families)
	}
	return outcome{families: families, choices: members.Choices(set, envPicks, families, existing)}
}

// candidates fails if the set selects nothing.
func (r *Reconciler) candidates(ctx context.Context, set api.Set) (map[members.FamilyName][]source.Object, error) {
	namespaces, err := r.selectedNamespaces(ctx, set)
	if err = cmp.Or(err, r.listRules(ctx, set)); err != nil {
		return nil, err
	}
	candidates, err := members.Candidates(r.Sources.Catalog, set, namespaces)
	if err == nil && len(candidates) == 0 {
		return nil, fault.New(api.ReasonSourceNotFound, "no %s, so nothing is removed", members.Wants(set))
	}
	return candidates, err
}

// listRules makes sure that the catalog has the PrometheusRules, if the set selects any.
func (r *Reconciler) listRules(ctx context.Context, set api.Set) error {
	if members.SourceRef(set, members.FamilyName{Kind: source.PrometheusRule}).Selector == nil {
		return nil
	}
	if err := r.Sources.ListRules(ctx); err != nil {
		return rulesNotListed{err}
	}
	return nil
}

// loadEnv brings env up to date. It reads nothing if the set and the objects that it names are unchanged.
func (r *Reconciler) loadEnv(ctx context.Context, set api.Set, env *members.Env) (picks []source.Pick, err error) {
	for _, ref := range members.EnvRefs(set) {
		pick, err := r.Sources.Resolve(ctx, ref, source.RecordedChoice(set.GetSetStatus().Choices, ref))
		if err != nil {
			return nil, fmt.Errorf("spec.%s: %w", ref.Field, err)
		}
		picks = append(picks, pick)
	}
	if env.Version != members.EnvVersion(set, picks) {
		*env, err = members.LoadEnv(set, picks, func(pick source.Pick) (source.Data, error) { return r.Sources.ReadAll(ctx, pick) })
	}
	return picks, err
}

// expandFamily reads only the objects that have changed since the last expansion.
func (r *Reconciler) expandFamily(ctx context.Context, set api.Set, env members.Env, undivided members.FamilyName,
	candidates []source.Object, existing []api.Resource, last expansion,
) expansion {
	used := map[string]members.Family{}
	expander := r.expander(set, func(object source.Object) members.Family {
		key := members.ReadKey(set, env, object)
		family, known := used[key]
		if !known {
			if family, known = last.contents[key]; !known || family.Err != nil {
				family = r.read(ctx, set, env, object)
			}
			used[key] = family
		}
		return family
	})
	families := expander.Expand(ctx, undivided, candidates, existing)
	if len(used) == 0 {
		used = last.contents // Expand stopped early, and the next reconcile will need the contents
	}
	return expansion{families, used}
}

func (r *Reconciler) expander(set api.Set, read func(source.Object) members.Family) members.Expander {
	return members.Expander{
		Set: set, Resolver: r.Sources.Resolver, Read: read, ApplyTime: r.Options.SuccessorWait, ContestAfter: r.Options.ContestAfter, AskGrafana: true,
	}
}

func (r *Reconciler) read(ctx context.Context, set api.Set, env members.Env, object source.Object) members.Family {
	body, err := r.Sources.ReadBody(ctx, object)
	if fault.Reason(err) == api.ReasonSourceNotFound {
		err = fault.New(api.ReasonProgressing, "%w", err) // it has just been pruned, and the catalog will hear of it soon
	}
	if err != nil {
		return members.Family{Err: err}
	}
	return members.Read(set, env, object, body)
}

// selectedNamespaces returns the namespaces whose ConfigMaps a set reads.
func (r *Reconciler) selectedNamespaces(ctx context.Context, set api.Set) (names []string, err error) {
	if set.GetNamespaceSelector() == nil {
		return []string{set.GetNamespace()}, nil
	}
	if err := r.Sources.Readers.Check(set.GetNamespace(), metav1.NamespaceAll); err != nil {
		return nil, err
	}
	selector, err := metav1.LabelSelectorAsSelector(set.GetNamespaceSelector())
	if err != nil {
		return nil, fault.New(api.ReasonInvalidSpec, "spec.namespaceSelector: %w", err)
	}
	if !r.Cluster.WatchesNamespaces() {
		return slices.DeleteFunc(slices.Clone(r.Cluster.Namespaces), func(name string) bool { return !selector.Matches(r.Cluster.NamespaceLabels(ctx, name)) }), nil
	}
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NamespaceList"}}
	err = r.Cluster.Cache.List(ctx, list, client.MatchingLabelsSelector{Selector: selector})
	for _, namespace := range list.Items {
		names = append(names, namespace.Name)
	}
	return names, err
}
