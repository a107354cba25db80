package alerting

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// likenesses are the ways in which a rule with no uid can resemble a stored one, from the closest.
var likenesses = []func(r Rule, title string) string{
	func(r Rule, title string) string { return Hash([]any{title, nonEmpty(r.Labels), r.Data}) },
	func(r Rule, title string) string { return Hash([]any{title, nonEmpty(r.Labels)}) },
	func(_ Rule, title string) string { return title },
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
	for _, likeness := range likenesses {
		free := map[string][]Rule{}
		for _, s := range stored {
			if !uids.Has(s.UID) {
				key := likeness(s.Normalized(), strings.TrimSuffix(s.Title, suffixOf(s.UID)))
				free[key] = append(free[key], s)
			}
		}
		for i, r := range identified {
			if r.UID != "" {
				continue
			}
			if key := likeness(r.Normalized(), r.Title); len(free[key]) > 0 {
				identified[i].UID, identified[i].Title, free[key] = free[key][0].UID, free[key][0].Title, free[key][1:]
				uids.Insert(identified[i].UID)
			}
		}
	}

	alike, titles := map[string]int{}, map[string]int{}
	for i, r := range rules {
		alike[likenesses[1](r, r.Title)]++
		titles[identified[i].Title]++
	}
	for i, r := range identified {
		isNew := r.UID == ""
		if isNew {
			key := likenesses[1](r, r.Title)
			if alike[key] > 1 {
				key = likenesses[0](r, r.Title)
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
