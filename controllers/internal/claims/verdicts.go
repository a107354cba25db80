package claims

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/controllers/internal/appliers"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
)

// Verdicts implements converge.Peers. No applier lists a set's member, so the verdicts on its set and on its ConfigMaps stand in.
func (p Peers) Verdicts(ctx context.Context, resource string) applier.Verdicts {
	name, cached := kube.ParseName(resource), p.Kind.New()
	if p.Cluster.Cache.Get(ctx, name, cached, client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	setKind, set, isMember := members.SetOf(cached)
	if !isMember {
		return applier.Verdicts{p.Sources.Appliers.Verdict(appliers.ResourceID(p.Kind.Name, name))}
	}

	verdicts := applier.Verdicts{p.Sources.Appliers.Verdict(appliers.ResourceID(setKind.Name, set))}
	ref := p.Kind.Declare(cached).MainRef()
	if from := members.SourceOf(cached); ref == nil {
		ref = new(source.RefByName("", from.Kind, from.Namespace, from.Name, ""))
	}
	generations, _ := p.Sources.Catalog.Candidates(*ref) // an invalid selector matches nothing
	return append(verdicts, familyVerdict(generations))
}

// familyVerdict is Wanted if any generation is, and Unwanted if all are.
func familyVerdict(generations []source.Object) applier.Verdict {
	for _, state := range []applier.State{applier.Wanted, applier.Unknown, applier.Unwanted} {
		if i := slices.IndexFunc(generations, func(o source.Object) bool { return o.Verdict.State == state }); i >= 0 {
			return generations[i].Verdict
		}
	}
	return applier.Verdict{}
}
