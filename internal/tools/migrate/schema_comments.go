package migrate

import (
	"regexp"
	"slices"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

var (
	// schemaComment matches the comment that tells an editor which JSON schema a document has.
	schemaComment = regexp.MustCompile(`(?m)^#[ \t]*(yaml-language-server:[ \t]*)?\$schema[=:].*`)
	// catalogPath matches the end of an address in the usual layout of schema catalogs, GROUP/KIND_VERSION.json.
	catalogPath = regexp.MustCompile(`/(?:grafana\.)?integreatly\.org/(grafana\w*)_v1\w+\.json`)
)

// repointSchemas changes the $schema comments of the converted documents to name Hashboard's kinds.
func repointSchemas(documents []*document) (notes []manifests.Finding) {
	repointed := false
	for i, d := range documents {
		// A comment above the first --- of a file is a document by itself, and is about the next one.
		subject := d
		if len(d.objects) == 0 && i+1 < len(documents) && documents[i+1].File == d.File {
			subject = documents[i+1]
		}
		if len(d.output) == 0 || !subject.wasConverted() {
			continue
		}
		note := func(message string) { notes = append(notes, subject.objects[0].note(message)) }
		d.output[0] = schemaComment.ReplaceAllStringFunc(d.output[0], func(comment string) string {
			changed := catalogPath.ReplaceAllString(comment, "/"+api.GroupVersion.Group+"/${1}_"+api.GroupVersion.Version+".json")
			switch {
			case changed == comment && !strings.Contains(comment, api.GroupVersion.Group):
				note("its $schema comment is unchanged, as the address has an unknown layout; update or remove it by hand")
			case changed != comment && !repointed:
				repointed = true
				note("this and any further $schema comments now name Hashboard's kinds; their catalog has to have the schemas of Hashboard's CRDs")
			}
			return changed
		})
	}
	return notes
}

func (d *document) wasConverted() bool {
	return slices.ContainsFunc(d.objects, func(o *object) bool { return o.IsOld() }) && len(d.output) > 0 && d.output[0] != d.text
}
