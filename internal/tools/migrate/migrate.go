// Package migrate converts the manifests of grafana-operator v4 and v5, and Grafana's provisioning files, to Hashboard's. It does no I/O.
//
// Package conversion edits decoded values. The printer here then makes the same changes to the YAML text, keeping its comments.
package migrate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/conversion"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

type Result struct {
	// Converted is the number of old resources and items of provisioning files that were converted.
	Converted int `json:"converted"`
	// Notes say what was not carried over, and what the user has to do.
	Notes []manifests.Finding `json:"notes"`
	// Manifests is a YAML stream.
	Manifests string `json:"manifests"`
}

// Convert converts files. The objects in live supply uids and other values, and are not converted themselves.
// namespace is where the manifests that name none were applied, or "" if that is not known.
func Convert(files, live []manifests.File, namespace string) (Result, error) {
	result := Result{Notes: []manifests.Finding{}}
	documents, err := readAll(files, &result.Notes)
	liveDocuments, liveErr := readAll(live, new([]manifests.Finding))
	if err := errors.Join(err, liveErr); err != nil {
		return Result{}, err
	}
	// Empty input is an error, because it usually comes from a failed command earlier in a pipe.
	if !slices.ContainsFunc(documents, func(d *document) bool { return len(d.objects) > 0 }) {
		if i := slices.IndexFunc(files, isProvisioningFile); i >= 0 {
			return Result{}, fmt.Errorf("the input has no manifest; %s: %s", files[i].Name, nameTheFile)
		}
		return Result{}, errors.New("the input has no manifest")
	}
	all := conversion.NewInventory(objectsOf(documents), objectsOf(liveDocuments), namespace)

	others, err := result.convertProvisioning(documents)
	if err != nil {
		return Result{}, err
	}
	for _, d := range others {
		if d.output, err = result.convertDocument(d, all); err != nil {
			return Result{}, fmt.Errorf("%s:%d: %w", d.File, d.Line, err)
		}
	}
	result.Notes = append(result.Notes, repointSchemas(documents)...)

	var stream strings.Builder
	for _, d := range documents {
		for _, text := range d.output {
			// kubectl reads a stream that starts with a brace as JSON.
			if !documentStart.MatchString(firstLine(text)) && (stream.Len() > 0 || strings.HasPrefix(strings.TrimSpace(text), "{")) {
				stream.WriteString("---" + d.lineEnd)
			}
			stream.WriteString(text)
		}
	}
	result.Manifests = stream.String()
	return result, nil
}

// convertDocument returns the documents that replace d. A List that changes is split into its items.
func (r *Result) convertDocument(d *document, all *conversion.Inventory) (texts []string, err error) {
	outcomes, changed := make([][]tree, len(d.objects)), false
	for i, o := range d.objects {
		outcomes[i] = r.convertObject(o, all)
		changed = changed || len(outcomes[i]) != 1 || !equal(outcomes[i][0], o.value)
	}
	if !changed {
		return []string{d.text}, nil
	}
	for i, o := range d.objects {
		for _, value := range outcomes[i] {
			text, err := d.print(o, value)
			if err != nil {
				return nil, err
			}
			texts = append(texts, text)
			o = &object{} // only the first result reuses the original text
		}
	}
	if len(texts) > 0 {
		texts[len(texts)-1] += lostComments(d.node, strings.Join(texts, ""))
	}
	for i := range texts {
		texts[i] = strings.ReplaceAll(texts[i], "\n", d.lineEnd)
	}
	return texts, nil
}

func (r *Result) convertObject(o *object, all *conversion.Inventory) []tree {
	switch {
	case o.HasManifest():
		return nil
	case !o.IsOld():
		r.noteSidecarSource(o)
		if mentionsOldGroup(o.value) {
			r.Notes = append(r.Notes, o.note("is unchanged, but names the old API group; update it by hand"))
		}
		return []tree{o.value}
	}

	converted, notes, err := all.Convert(o.Object)
	if err != nil {
		if o.IsLive() {
			r.Notes = append(r.Notes, o.note("left out: "+err.Error()))
			return nil
		}
		r.Notes = append(r.Notes, o.note("not converted: "+err.Error()))
		return []tree{o.value}
	}
	r.Converted++
	for _, note := range notes {
		r.Notes = append(r.Notes, o.note(note.Message))
	}
	return converted
}

// mentionsOldGroup reports whether an object, such as an RBAC rule or a kustomize patch, names the old API group.
// It skips metadata and status, where live objects name their owners.
func mentionsOldGroup(value tree) bool {
	return slices.ContainsFunc(keys(value), func(key string) bool {
		return key != "metadata" && key != "status" && strings.Contains(fmt.Sprint(value[key]), "integreatly.org")
	})
}
