package folders

import (
	"cmp"
	"strings"
)

var pathEscapes = strings.NewReplacer(`\`, `\\`, "/", `\/`)

// FormatPath joins titles as spec.folder does.
func FormatPath(titles []string) string {
	escaped := make([]string, len(titles))
	for i, title := range titles {
		escaped[i] = pathEscapes.Replace(title)
	}
	return cmp.Or(strings.Join(escaped, "/"), "General")
}
