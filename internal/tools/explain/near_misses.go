package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"hashboard.dev/hashboard/internal/source"
)

const shownMisses = 5

// distance is how far an object is from matching.
type distance int

const (
	sameFamily distance = iota
	mistyped
	similarName
	otherValue
	unrelated
)

// nearMisses lists the closest of the objects that ref does not match. Objects of family are always
// listed, because a new generation may lack its label. Others are listed only if otherFamilies is set.
func nearMisses(ref source.Ref, entries []entry, family string, similar []string, otherFamilies bool) []Candidate {
	type miss struct {
		Candidate
		distance
	}
	var misses []miss
	for _, o := range entries {
		if o.Terminating || ref.Matches(o.Object) || o.supersededUnder(ref) {
			continue
		}
		why, far := mismatch(ref, o.Object)
		if o.Family == family && (len(ref.Names) == 0 || slices.Contains(ref.Names, o.Name)) {
			far = sameFamily
		} else if slices.Contains(similar, o.Name) {
			far = min(far, similarName)
		}
		if far == sameFamily || otherFamilies && far < unrelated {
			misses = append(misses, miss{candidate(o.Object, NearMiss, "%s", why), far})
		}
	}
	slices.SortStableFunc(misses, func(a, b miss) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), b.DeclaredAt.Compare(a.DeclaredAt))
	})
	var closest []Candidate
	for _, miss := range misses[:min(len(misses), shownMisses)] {
		closest = append(closest, miss.Candidate)
	}
	return closest
}

// mismatch says why ref doesn't match o.
func mismatch(ref source.Ref, o source.Object) (string, distance) {
	switch {
	case ref.Selector == nil && o.Family == source.Family(ref.Name):
		return "another generation, and a name with a hash is exact", sameFamily
	case ref.Selector == nil:
		return "its name is only similar", unrelated
	case len(ref.Names) > 0 && !slices.Contains(ref.Names, o.Name):
		return "it is not among the selector's names", unrelated
	case len(ref.Names) == 0 && ref.Family != "" && o.Family != ref.Family:
		return fmt.Sprintf("its family is %s, not %s", o.Family, ref.Family), unrelated
	}
	selector, err := metav1.LabelSelectorAsSelector(ref.Selector)
	if err != nil {
		return "the selector is invalid", unrelated
	}
	requirements, _ := selector.Requirements()
	var reasons []string
	farthest := mistyped
	for _, requirement := range requirements {
		if !requirement.Matches(o.Labels) {
			why, far := unmet(requirement, o.Labels)
			reasons, farthest = append(reasons, why), max(farthest, far)
		}
	}
	return strings.Join(reasons, "; "), farthest
}

func unmet(requirement labels.Requirement, has labels.Set) (string, distance) {
	instead := func(key string) string {
		return fmt.Sprintf("it has %s=%s, and needs %s", key, has[key], requirement.String())
	}
	if key := requirement.Key(); has.Has(key) {
		if slices.ContainsFunc(requirement.ValuesUnsorted(), func(value string) bool { return isTypoOf(value, has[key]) }) {
			return instead(key), mistyped
		}
		return instead(key), otherValue
	}
	for _, key := range slices.Sorted(maps.Keys(has)) {
		if isTypoOf(key, requirement.Key()) && requirement.Matches(labels.Set{requirement.Key(): has[key]}) {
			return instead(key), mistyped
		}
	}
	return "it lacks the label " + requirement.String(), unrelated
}

func isTypoOf(a, b string) bool {
	return levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b)) <= 2
}
