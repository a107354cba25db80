package source

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/render"
)

// A suffix such as an account number looks like a hash, so unrelated ConfigMaps can have the same family name. This
// file tells them apart by the dashboards that they hold.

// Contents is the part of a ConfigMap's body that shows which other ConfigMaps it is a generation of.
type Contents struct {
	// Keys says for each key whether it may be a dashboard.
	Keys map[string]bool
	// Dashboards has the keys that declare a uid or a title.
	Dashboards map[string]render.Identity
	Folder     string
}

// Group holds the ConfigMaps of a family that really are generations of one another.
type Group struct {
	// Objects are sorted by name.
	Objects []Object
	// Broken marks a single ConfigMap with no readable dashboard, which could belong to any group.
	Broken bool
	// Unsure means that the group could be a generation of another group whose uid or title has changed.
	Unsure bool
	// KeysWithoutUID lists the keys that hold a dashboard without a uid in every one of Objects.
	KeysWithoutUID []string
}

func (g Group) Names() []string { return names(g.Objects) }

// CountReadable counts the groups that aren't broken.
func CountReadable(groups []Group) (count int) {
	for _, group := range groups {
		if !group.Broken {
			count++
		}
	}
	return count
}

// contentsOf reads a ConfigMap's body. folderAnnotation is the Annotation of a FolderRule. The rule's Root is not
// used, so that changing a set's root does not regroup its ConfigMaps.
func contentsOf(body Body, folderAnnotation string) Contents {
	c := Contents{Keys: map[string]bool{}, Dashboards: map[string]render.Identity{}, Folder: FolderRule{Annotation: folderAnnotation}.Folder(body.Annotations)}
	for key, content := range body.Data {
		if c.Keys[key] = render.LooksLikeDashboard(key, content); !c.Keys[key] {
			continue
		}
		if identity := render.Identify(content); identity != (render.Identity{}) {
			c.Dashboards[key] = identity
		}
	}
	return c
}

var kustomizeSuffix = regexp.MustCompile(`-` + kustomizeHash + `$`)

// endsInLetters reports whether o's hash suffix contains a letter, and so is not a number or a date.
func (o Object) endsInLetters() bool {
	return strings.ContainsAny(hashSuffix.FindString(o.Name), "abcdefghkmt")
}

// hasAmbiguousName reports whether o's family comes from a name whose suffix is not certain to be a hash.
func (o Object) hasAmbiguousName() bool {
	return o.Family == Family(o.Name) && (!o.endsInLetters() || !kustomizeSuffix.MatchString(o.Name))
}

// isAmbiguous reports whether only o's contents can show that it is a generation of its family.
func (o Object) isAmbiguous() bool { return !o.Annotated && o.hasAmbiguousName() }

// needsContents reports whether names and annotations fail to show that a family is one group. An annotation on
// only one of two ambiguous names is not enough, because the other may be about to get a different one.
func needsContents(family []Object) bool {
	ambiguousNames := 0
	for _, o := range family {
		if o.hasAmbiguousName() {
			ambiguousNames++
		}
	}
	return ambiguousNames > 1 && slices.ContainsFunc(family, Object.isAmbiguous)
}

// GroupByItems is Resolver.Groups for objects that hold no dashboards. Those with ambiguous
// names are generations of one another if itemsOf returns one same text for both.
func GroupByItems(family []Object, itemsOf func(Object) []string) []Group {
	if !needsContents(family) {
		return []Group{{Objects: family}}
	}
	all := make([]inspected, len(family))
	for i, o := range family {
		all[i] = inspected{o, Contents{Dashboards: map[string]render.Identity{}}}
		for _, item := range itemsOf(o) {
			all[i].Dashboards[item] = render.Identity{UID: item}
		}
	}
	return group(all)
}

// inspected is a ConfigMap with its contents.
type inspected struct {
	Object
	Contents
}

// group sorts a family into groups, in the order of their first names.
func group(family []inspected) []Group {
	var linked [][]inspected
	for _, next := range family {
		joined := []inspected{next}
		linked = slices.DeleteFunc(linked, func(earlier []inspected) bool {
			joins := slices.ContainsFunc(earlier, next.isGenerationOf)
			if joins {
				joined = append(joined, earlier...)
			}
			return joins
		})
		slices.SortFunc(joined, func(a, b inspected) int { return strings.Compare(a.Name, b.Name) })
		linked = append(linked, joined)
	}
	slices.SortFunc(linked, func(a, b []inspected) int { return strings.Compare(a[0].Name, b[0].Name) })

	unsure := len(linked) > 1 && slices.ContainsFunc(family, inspected.mayHaveChanged)
	groups := make([]Group, len(linked))
	for i, own := range linked {
		g := Group{Broken: len(own) == 1 && own[0].isBrokenAmong(family), Unsure: unsure, KeysWithoutUID: keysWithoutUID(own)}
		for _, c := range own {
			g.Objects = append(g.Objects, c.Object)
		}
		groups[i] = g
	}
	return groups
}

func (c inspected) isGenerationOf(other inspected) bool {
	if !c.isAmbiguous() && !other.isAmbiguous() {
		return true
	}
	// Two numbered ConfigMaps may hold different dashboards with the same title. If a suffix is a real hash, the
	// same title means the same dashboard with a changed uid.
	hashed := c.endsInLetters() || other.endsInLetters()
	for _, a := range c.Dashboards {
		for _, b := range other.Dashboards {
			sameUID := a.UID != "" && a.UID == b.UID
			sameTitle := a.Title != "" && a.Title == b.Title && c.Folder == other.Folder
			if sameUID || sameTitle && hashed {
				return true
			}
		}
	}
	return false
}

// isBrokenAmong reports whether c has no readable dashboard, but has a key that looks like a dashboard in c or in
// another ConfigMap of the family.
func (c inspected) isBrokenAmong(family []inspected) bool {
	for key := range c.Keys {
		if len(c.Dashboards) == 0 && slices.ContainsFunc(family, func(other inspected) bool { return other.Keys[key] }) {
			return true
		}
	}
	return false
}

// mayHaveChanged reports whether c could be a generation in which the uid or the title has changed. That is ruled
// out only if its suffix is a number and it has a dashboard with a uid.
func (c inspected) mayHaveChanged() bool {
	hasUID := slices.ContainsFunc(slices.Collect(maps.Values(c.Dashboards)), func(d render.Identity) bool { return d.UID != "" })
	return c.endsInLetters() || !hasUID
}

func keysWithoutUID(own []inspected) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(own[0].Dashboards)), func(key string) bool {
		return slices.ContainsFunc(own, func(c inspected) bool {
			dashboard, found := c.Dashboards[key]
			return !found || dashboard.UID != ""
		})
	})
}
