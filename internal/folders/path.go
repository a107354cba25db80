// Package folders finds, creates and removes the folders of one Grafana.
package folders

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/render"
)

// Ref names a folder by uid, or else by a path of titles. The zero Ref is the top level.
type Ref struct {
	UID  string
	Path []string
}

// PathHash returns a short hash of the path, or "" if there is no path.
func (r Ref) PathHash() string {
	if len(r.Path) == 0 {
		return ""
	}
	return render.DeriveUID(r.Path...)[:8]
}

// ParsePath splits "Team/Shop" into titles. `\/` is a slash within a title and
// `\\` a backslash. A leading General is Grafana's name for the top level.
func ParsePath(path string) []string {
	var titles []string
	var title strings.Builder
	finish := func() {
		if trimmed := strings.TrimSpace(title.String()); trimmed != "" {
			titles = append(titles, trimmed)
		}
		title.Reset()
	}
	for i := 0; i < len(path); i++ {
		switch {
		case strings.HasPrefix(path[i:], `\/`), strings.HasPrefix(path[i:], `\\`):
			i++
			title.WriteByte(path[i])
		case path[i] == '/':
			finish()
		default:
			title.WriteByte(path[i])
		}
	}
	finish()
	if len(titles) > 0 && isTopLevel(titles[0]) {
		return titles[1:]
	}
	return titles
}

var pathEscapes = strings.NewReplacer(`\`, `\\`, "/", `\/`)

// FormatPath joins titles as spec.folder does.
func FormatPath(titles []string) string {
	escaped := make([]string, len(titles))
	for i, title := range titles {
		escaped[i] = pathEscapes.Replace(title)
	}
	return cmp.Or(strings.Join(escaped, "/"), "General")
}

// CheckTitles rejects "General", which Grafana reserves for the top level and allows at no depth.
func CheckTitles(titles ...string) error {
	if i := slices.IndexFunc(titles, isTopLevel); i >= 0 {
		return fmt.Errorf("the name %q is reserved for Grafana's top level; give the folder another title", titles[i])
	}
	return nil
}

// CheckUID rejects the uids that Grafana reserves for the top level and for "Shared with me".
func CheckUID(uid string) error {
	if uid == "general" || uid == "sharedwithme" {
		return fmt.Errorf("the uid %q is reserved by Grafana; give the folder another", uid)
	}
	return nil
}

func isTopLevel(title string) bool { return strings.EqualFold(title, "General") }

// An implicit folder is one that was created for a path. It has no resource of its own, so its uid is its ownership mark:
// a prefix for the owner, then a hash of its parent and title. Two racing creations therefore make the same folder.

func implicitPrefix(owner string) string {
	return "hb" + render.DeriveUID(owner)[:8] + "-"
}

func implicitUID(owner, parentUID, title string, attempt int) string {
	return implicitPrefix(owner) + render.DeriveUID(parentUID, strings.ToLower(title), strings.Repeat("'", attempt))[:16]
}
