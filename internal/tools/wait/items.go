package wait

import (
	"cmp"
	"context"
	"slices"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/tuning"
)

// wantedItems returns the members that a provisioning set makes of the manifests' files or, if it selects none of those, of the cluster's.
// It expands all the cluster's files in any case, because a rule group or a contact point may be spread over several.
func (w *waiter) wantedItems(ctx context.Context, set api.Set, given, live byFamily, existing []api.Resource) (members.Families, []api.Resource, error) {
	choices := set.GetSetStatus().Choices
	picks, err := w.resolveAll(ctx, members.EnvRefs(set), choices)
	if err != nil {
		return nil, nil, err
	}
	env, err := members.LoadEnv(set, picks, func(pick source.Pick) (source.Data, error) { return w.wanted.ReadAll(ctx, pick) })
	if err != nil {
		return nil, nil, err
	}
	expander := members.Expander{
		Set: set, Resolver: w.live, ContestAfter: tuning.Defaults().ContestAfter,
		Read: func(o source.Object) members.Family { return w.readFamily(ctx, set, env, o) },
	}
	families, existingByFamily := members.Families{}, members.ByUndividedFamily(existing)
	for name, objects := range live {
		families[name] = expander.Expand(ctx, name, objects, existingByFamily[name])[name]
	}
	for name, objects := range given {
		for _, o := range objects {
			if err := w.checkInUse(ctx, families[name], o); err != nil {
				return nil, nil, err
			}
		}
	}

	isWanted := func(name members.FamilyName) bool { return len(given) == 0 || given[name] != nil }
	plan := members.Decide(set, families, nil, time.Now(), 0)
	wanted := slices.DeleteFunc(plan.Create, func(member api.Resource) bool { return !slices.ContainsFunc(members.FamiliesOf(member), isWanted) })
	for name := range families {
		if !isWanted(name) {
			delete(families, name)
		}
	}
	if i := slices.IndexFunc(plan.Problems, func(p members.Problem) bool { return isWanted(members.FamilyOf(p.Source)) }); i >= 0 {
		return families, wanted, plan.Problems[i].Err
	}
	return families, wanted, w.checkSecret(ctx, set, members.SecretsOf(plan, wanted))
}

// checkInUse fails unless one of the manifests' objects is the current generation of its family.
func (w *waiter) checkInUse(ctx context.Context, family members.Family, o source.Object) error {
	for _, pick := range family.Picks {
		if pick.Ref.Matches(o) {
			pick.Ref.Names = []string{o.Name}
			return cmp.Or(family.Err, w.checkWinner(ctx, pick.Ref, pick.Winner, nil))
		}
	}
	return w.missingSource(ctx, o)
}

// checkSecret fails until the operator has put some values in a set's Secret. The members are then compared with that.
func (w *waiter) checkSecret(ctx context.Context, set api.Set, values map[string]string) error {
	if len(values) == 0 {
		return nil
	}
	name := members.SecretOf(set)
	picks, err := w.resolveAll(ctx, []source.Ref{source.RefByName("", source.Secret, name.Namespace, name.Name, "")}, nil)
	if err != nil {
		return err
	}
	data, err := w.live.ReadAll(ctx, picks[0])
	for key, value := range values {
		if string(data[key]) != value {
			return cmp.Or(err, fault.New(api.ReasonProgressing, "the operator has not passed the current secrets on to the members yet"))
		}
	}
	return nil
}
