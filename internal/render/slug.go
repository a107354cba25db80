package render

import (
	"regexp"
	"strings"
)

var notInAName = regexp.MustCompile(`[^a-z0-9]+`)

// Slug returns text in lower case, with a hyphen for each run of characters other than ASCII letters and digits.
// The names of a set's members and of tokens' Secrets are made with it, so it must give the same result in every release.
func Slug(text string) string {
	return notInAName.ReplaceAllLiteralString(strings.ToLower(text), "-")
}
