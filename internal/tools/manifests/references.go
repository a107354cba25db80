package manifests

import (
	"context"
	"fmt"
	"maps"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/source"
)

// Find resolves one of m's references. The pick is nil if an optional reference matches nothing. ok
// is false if the reference cannot be resolved, and Find has then reported why.
func (c *Cluster) Find(ctx context.Context, m *Manifest, ref source.Ref) (_ *source.Pick, ok bool) {
	pick, err := c.sources.Resolve(ctx, ref, api.Choice{})
	absent, _ := c.sources.Absent(ctx, pick, err) // any other failure is reported when the content is read
	switch {
	case absent && ref.Optional:
		return nil, true
	case len(pick.Choice.Generations) > 1:
		var names []string
		for _, generation := range pick.Choice.Generations {
			names = append(names, generation.Name)
		}
		slices.Sort(names)
		c.About(m, AmbiguousReference, "spec.%s matches %s; applied together, none of them is the newest", ref.Field, fault.List(names))
	case fault.Reason(err) == api.ReasonSourceNotFound:
		c.reportMissing(m, []source.Ref{ref}, fmt.Sprintf("spec.%s: %v%s", ref.Field, err, c.inOtherNamespace(ref)))
	case err != nil:
		c.About(m, codeOf(err), "spec.%s: %v", ref.Field, err)
	default:
		c.wasRead[c.sourceByUID[pick.Winner.UID]] = true
		return &pick, true
	}
	return nil, false
}

// isMissing reports whether a reference matches nothing among the manifests.
func (c *Cluster) isMissing(ctx context.Context, ref source.Ref) bool {
	_, err := c.sources.Resolve(ctx, ref, api.Choice{})
	return fault.Reason(err) == api.ReasonSourceNotFound
}

// inOtherNamespace returns a hint that names what the reference would match in another namespace, or "".
func (c *Cluster) inOtherNamespace(ref source.Ref) string {
	for _, uid := range slices.Sorted(maps.Keys(c.sourceByUID)) {
		other, moved := c.sourceByUID[uid], ref
		moved.Namespace = other.GetNamespace()
		switch {
		case moved.Namespace == ref.Namespace || !moved.Matches(source.Describe(other.GetKind(), other)):
		case moved.Namespace == "" || ref.Namespace == "":
			return fmt.Sprintf("; %s would match, but only one of the two names a namespace (-n gives one to the other)", other)
		default:
			return fmt.Sprintf("; %s would match, but is in another namespace", other)
		}
	}
	return ""
}

// Read resolves a reference as Find does, and returns the content too.
func (c *Cluster) Read(ctx context.Context, m *Manifest, ref source.Ref) (_ *source.Pick, _ *source.Content, ok bool) {
	pick, ok := c.Find(ctx, m, ref)
	if pick == nil {
		return nil, nil, ok
	}
	content, err := c.sources.Read(ctx, *pick)
	if err != nil {
		c.About(m, codeOf(err), "spec.%s: %v", ref.Field, err)
		return nil, nil, false
	}
	return pick, &content, true
}

// WasRead reports whether a reference has led to this ConfigMap or Secret.
func (c *Cluster) WasRead(m *Manifest) bool { return c.wasRead[m] }
