package alerting

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

func titleAndLabels(r Rule) string { return Hash([]any{r.Title, nonEmpty(r.Labels)}) }
func titleLabelsAndQueries(r Rule) string {
	return Hash([]any{r.Title, nonEmpty(r.Labels), r.Data})
}

// traits are what is compared of two rules with one title.
type traits struct {
	labels  map[string]string
	queries string
}

func traitsOf(r Rule) traits {
	r = r.Normalized()
	return traits{r.Labels, Hash(r.Data)}
}

// likeness is higher for rules that are more alike. Equal labels count most, because they make an alert's identity.
func likeness(a, b traits) (score int) {
	if maps.Equal(a.labels, b.labels) {
		score = math.MaxInt32 / 2
	} else {
		for name, value := range a.labels {
			if other, has := b.labels[name]; has && other == value {
				score += 2
			}
		}
	}
	if a.queries == b.queries {
		score++
	}
	return score
}

// candidate pairs a rule that has no uid with a stored rule of the same title. Both are indexes.
type candidate struct{ rule, stored, likeness int }

// candidates returns all such pairs, the most alike first.
func candidates(rules, stored []Rule) (pairs []candidate) {
	byTitle, storedTraits := map[string][]int{}, make([]traits, len(stored))
	for j, s := range stored {
		title := strings.TrimSuffix(s.Title, suffixOf(s.UID))
		byTitle[title], storedTraits[j] = append(byTitle[title], j), traitsOf(s)
	}
	for i, r := range rules {
		if r.UID != "" {
			continue
		}
		own := traitsOf(r)
		for _, j := range byTitle[r.Title] {
			pairs = append(pairs, candidate{i, j, likeness(own, storedTraits[j])})
		}
	}
	slices.SortFunc(pairs, func(a, b candidate) int { return cmp.Or(b.likeness-a.likeness, a.rule-b.rule, a.stored-b.stored) })
	return pairs
}

func nonEmpty(labels map[string]string) map[string]string {
	if len(labels) == 0 {
		return nil
	}
	return labels
}

// suffixOf is added to a title that Grafana allows only once in a folder.
func suffixOf(uid string) string { return " (" + uid[:min(len(uid), 6)] + ")" }

// Identify gives a uid to each rule that has none. Such a rule takes the uid and the title of the stored rule that it is most
// like, so that no edit, move or rename of its group makes it another rule. A new rule's uid is derived from seed
// and from its own title and labels, and never from its position.
//
// takenTitles has the titles of the other groups in the folder. It is nil if Grafana allows a title more than once.
func Identify(rules, stored []Rule, seed string, takenTitles sets.Set[string]) []Rule {
	identified, uids := slices.Clone(rules), sets.New[string]()
	for _, r := range rules {
		uids.Insert(r.UID)
	}
	for _, c := range candidates(rules, stored) {
		if r, s := &identified[c.rule], stored[c.stored]; r.UID == "" && !uids.Has(s.UID) {
			r.UID, r.Title = s.UID, s.Title
			uids.Insert(s.UID)
		}
	}

	alike, titles := map[string]int{}, map[string]int{}
	for i, r := range rules {
		alike[titleAndLabels(r)]++
		titles[identified[i].Title]++
	}
	for i, r := range identified {
		isNew := r.UID == ""
		if isNew {
			key := titleAndLabels(r)
			if alike[key] > 1 {
				key = titleLabelsAndQueries(r)
			}
			for r.UID = Hash([]string{seed, key}); uids.Has(r.UID); {
				r.UID = Hash(r.UID)
			}
			uids.Insert(r.UID)
		}
		if rules[i].UID == "" && takenTitles != nil && (takenTitles.Has(r.Title) || isNew && titles[r.Title] > 1) {
			r.Title = rules[i].Title + suffixOf(r.UID)
		}
		identified[i] = r
	}
	return identified
}
