package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
)

// chooseAmongEquals is for a selector that matches several families, as it does between the apply and the prune of
// a rename. If their current generations have the same content, it makes no difference which is used. The family
// of the last winner then stays, so that nothing is saved. tooWide is returned if the contents differ.
func (r *Resolver) chooseAmongEquals(ctx context.Context, ref Ref, candidates []Object, past api.Choice, tooWide error) (Pick, error) {
	ruledOut, _ := verdictInForce(ref, candidates, past)
	eligible := slices.DeleteFunc(without(candidates, ruledOut), func(o Object) bool { return ref.Key != "" && !o.HoldsKey })
	unchanged, ofOneFamily := Pick{Ref: ref, Choice: past}, past
	ofOneFamily.KeyHeldBy = nil

	var picks []Pick
	digests := sets.New[string]()
	for _, family := range sets.List(families(eligible)) {
		pick, err := Choose(ref, slices.DeleteFunc(slices.Clone(candidates), func(o Object) bool { return o.Family != family }), ofOneFamily)
		var digest string
		if err == nil {
			digest, err = r.contentDigest(ctx, pick)
		}
		if fault.Transient(fault.Reason(err)) {
			return unchanged, err
		} else if err != nil || digests.Insert(digest).Len() > 1 {
			return unchanged, tooWide
		}
		picks = append(picks, pick)
	}
	if len(picks) < 2 {
		return unchanged, tooWide
	}

	i := max(0, slices.IndexFunc(picks, func(p Pick) bool { return p.Winner.Name == past.Winner }))
	for _, other := range slices.Delete(slices.Clone(picks), i, i+1) {
		picks[i].Equals = append(picks[i].Equals, other.Winner)
	}
	picks[i].Choice.KeyHeldBy = cmp.Or(picks[i].Choice.KeyHeldBy, past.KeyHeldBy)
	return picks[i], nil
}

// contentDigest reads a winner only once for each of its versions.
func (r *Resolver) contentDigest(ctx context.Context, pick Pick) (string, error) {
	at := digestKey{versionOf(pick.Winner), pick.Ref.Key}
	if digest, known := r.digests.Get(at); known {
		return digest, nil
	}
	content, err := r.Read(ctx, pick)
	if err != nil {
		return "", err
	}
	digest := render.DocumentDigest(content.Bytes)
	if content.AllKeys != nil {
		digest = render.Digest(fmt.Appendf(nil, "%q", content.AllKeys)) // fmt sorts a map's keys
	}
	r.digests.Add(at, digest)
	return digest, nil
}

type digestKey struct {
	objectVersion
	key string
}
