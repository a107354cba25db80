package source

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/render"
)

// An ending such as an account number looks like a hash, so ConfigMaps that have nothing to do
// with each other can have one family. This file tells them apart by the dashboards that they hold.

// Contents is what one ConfigMap holds, as far as it shows whose generation it is.
type Contents struct {
	// Keys says for each key whether it may be a dashboard.
	Keys map[string]bool
	// Dashboards has the keys that declare a uid or a title.
	Dashboards map[string]render.Identity
	Folder     string
}

// Group is those ConfigMaps of a family that are generations of one another.
type Group struct {
	// Objects are in the order of their names.
	Objects []Object
	// Broken marks a single ConfigMap of which no dashboard can be read, so it may belong to any group.
	Broken bool
	// Unsure means that it may yet be a generation of another group, with another uid or title.
	Unsure bool
	// KeysWithoutUID has the keys that are a dashboard with no uid in every one of Objects.
	KeysWithoutUID []string
}

// Names returns the names of the group's ConfigMaps.
func (g Group) Names() []string { return names(g.Objects) }

// Readable counts the groups that aren't broken.
func Readable(groups []Group) (count int) {
	for _, group := range groups {
		if !group.Broken {
			count++
		}
	}
	return count
}

// ContentsOf reads a ConfigMap's body. folderAnnotation is as in a FolderRule. A set's
// root is left out, so that changing it doesn't change which ConfigMaps are generations.
func ContentsOf(body Body, folderAnnotation string) Contents {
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

// endsInLetters reports whether o's name has a hash with a letter in it, which no number or date has.
func (o Object) endsInLetters() bool {
	return strings.ContainsAny(hashSuffix.FindString(o.Name), "abcdefghkmt")
}

// doubtfulName reports that o's name puts it in its family, and doesn't end in what is surely a hash.
func (o Object) doubtfulName() bool {
	return o.Family == Family(o.Name) && (!o.endsInLetters() || !kustomizeSuffix.MatchString(o.Name))
}

// doubtful reports that only its contents can show whether o is a generation of its family.
func (o Object) doubtful() bool { return !o.Annotated && o.doubtfulName() }

// needsContents is false for a family whose names and annotations show that it is one group.
// An annotation on one of two doubtful names doesn't show that, since the other may be about to get its own.
func needsContents(family []Object) bool {
	doubtfulNames := 0
	for _, o := range family {
		if o.doubtfulName() {
			doubtfulNames++
		}
	}
	return doubtfulNames > 1 && slices.ContainsFunc(family, Object.doubtful)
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
	if !c.doubtful() && !other.doubtful() {
		return true
	}
	// Two numbered ConfigMaps may well give one title to different dashboards. After a real hash, it is a changed uid.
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

// isBrokenAmong reports that c should hold a dashboard, by its own keys or its family's, and holds none.
func (c inspected) isBrokenAmong(family []inspected) bool {
	for key := range c.Keys {
		if len(c.Dashboards) == 0 && slices.ContainsFunc(family, func(other inspected) bool { return other.Keys[key] }) {
			return true
		}
	}
	return false
}

// mayHaveChanged is false only for a ConfigMap that ends in a number and has a uid. Any other
// may be a generation in which the uid or the title has changed.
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
