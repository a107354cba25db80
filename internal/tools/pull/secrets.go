package pull

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/render"
)

var errCopiedSecret = errors.New("the edit has copied a value that a layer or a Jsonnet variable takes from a Secret; remove the copy in Grafana, and pull again")

// leaksSecret reports whether a value holds a text that comes from a Secret's layer, and that the source lacks, or a Jsonnet
// variable from a Secret. A short text, such as a unit, doesn't count.
func (r revision) leaksSecret(value any) bool {
	const shortest = 8
	had, has := textsIn(r.source.Document), textsIn(value)
	isCopied := func(secret string, had []string) bool {
		holdsIt := func(text string) bool { return strings.Contains(text, secret) }
		return len(secret) >= shortest && slices.ContainsFunc(has, holdsIt) && !slices.ContainsFunc(had, holdsIt)
	}
	for _, layer := range r.layers {
		values, _ := render.ParseValues(render.Document{Bytes: layer.Bytes}) // it has been rendered
		if layer.Secret && slices.ContainsFunc(textsIn(values), func(secret string) bool { return isCopied(secret, had) }) {
			return true
		}
	}
	// A program's output has the secret, but the program in Git doesn't.
	return slices.ContainsFunc(r.secretVariables, func(secret string) bool { return isCopied(secret, nil) })
}

func textsIn(value any) (texts []string) {
	for _, inner := range slices.AppendSeq(slices.Clone(jsontree.List(value)), maps.Values(jsontree.Object(value))) {
		texts = append(texts, textsIn(inner)...)
	}
	if text, isText := value.(string); isText {
		return []string{text}
	}
	return texts
}
