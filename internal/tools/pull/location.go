package pull

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/tools/textedit"
)

// A location is where a resource's content is written: a whole file, or a field of one manifest in a file.
type location struct {
	*file
	// keys lead to the field, and section counts the YAML documents before the manifest.
	keys    []string
	section int
}

// locate returns where the content can be written, or else why it can't. from is its ConfigMap or Secret, if it has one.
func (f files) locate(r *manifests.Resource, content source.Content, from *manifests.Manifest) (_ location, unwritable string) {
	switch {
	case r.Download != nil:
		return location{}, "its source is a download"
	case r.IsProgram(content):
		return location{}, "its source is Jsonnet"
	case content.Secret:
		return location{}, "its source is a Secret"
	case from == nil:
		return f.locateField(r.Manifest, content, strings.Split(r.Inline.Field, ".")...)
	case from.KeyFiles[content.Key] == "":
		return f.locateField(from, content, "data", content.Key)
	}
	path := from.KeyFiles[content.Key]
	if jsonnet := jsonnetBeside(path); jsonnet != "" {
		return location{}, path + " is generated from " + jsonnet
	}
	opened, err := f.open(path)
	if err != nil || !bytes.Equal(opened.original, content.Bytes) {
		return location{}, path + " is not on this disk as it was built, as with a remote base"
	}
	return location{file: opened}, ""
}

// jsonnetBeside returns the Jsonnet file that has the name of a JSON or YAML file, or "".
func jsonnetBeside(path string) string {
	stem := strings.TrimSuffix(path, ".gz")
	jsonnet := strings.TrimSuffix(stem, filepath.Ext(stem)) + ".jsonnet"
	if _, err := os.Stat(jsonnet); err != nil {
		return ""
	}
	return jsonnet
}

func (f files) locateField(m *manifests.Manifest, content source.Content, keys ...string) (_ location, unwritable string) {
	unwritable = content.Origin + " isn't written out in " + m.File + ", as happens if it is encoded, generated or patched"
	opened, err := f.open(m.File)
	if err != nil || m.Line == 0 {
		return location{}, unwritable
	}
	at, line := location{file: opened, keys: keys}, 1
	for i, section := range sections(render.DecodeText(opened.original)) {
		if line += bytes.Count(section, []byte("\n")); m.Line >= line && bytes.HasSuffix(section, []byte("\n")) {
			continue
		}
		at.section = i
		manifest, _ := render.ParseValues(render.Document{Bytes: section}) // what doesn't parse has no such field
		written := jsontree.Get(manifest, keys...)
		if written == string(content.Bytes) || jsontree.List(written) != nil && isPartOf(written, jsontree.Get(m.Object, keys...)) {
			return at, ""
		}
		break
	}
	return location{}, unwritable
}

// isPartOf reports whether built is written, with at most the API server's defaults added.
func isPartOf(written, built any) bool {
	if object := jsontree.Object(written); object != nil {
		return !slices.ContainsFunc(jsontree.Keys(object), func(key string) bool { return !isPartOf(object[key], jsontree.Get(built, key)) })
	}
	if list := jsontree.List(written); list != nil {
		return slices.EqualFunc(list, jsontree.List(built), isPartOf)
	}
	if whole, isWhole := built.(int64); isWhole {
		built = float64(whole)
	}
	return written == nil || jsontree.Equal(written, built)
}

var documentStart = regexp.MustCompile(`(?m)^---`)

// sections cuts a file before each line that starts a YAML document.
func sections(text []byte) (parts [][]byte) {
	start := 0
	for _, match := range documentStart.FindAllIndex(text, -1) {
		parts, start = append(parts, text[start:match[0]]), match[0]
	}
	return append(parts, text[start:])
}

// read returns the content with the changes made so far. A list in a spec is returned as an object with that one field.
func (l location) read() ([]byte, error) {
	if l.keys == nil {
		return l.content, nil
	}
	manifest, err := render.ParseValues(render.Document{Origin: l.path, Bytes: sections(render.DecodeText(l.content))[l.section]})
	if text, isText := jsontree.Get(manifest, l.keys...).(string); isText || err != nil {
		return []byte(text), err
	}
	return render.Canonical(map[string]any{l.keys[len(l.keys)-1]: jsontree.Get(manifest, l.keys...)})
}

// write changes the file in memory.
func (l location) write(document map[string]any) error {
	edit := l.editField
	if l.keys == nil {
		edit = func(document map[string]any) ([]byte, error) {
			return textedit.Apply(render.Document{Origin: l.path, Bytes: l.content}, document)
		}
	}
	content, err := edit(document)
	if err == nil {
		l.content = content
	}
	return err
}

func (l location) editField(document map[string]any) ([]byte, error) {
	text, encode, err := textedit.Decode(l.content)
	if err != nil {
		return nil, err
	}
	parts := sections(text)
	section := render.Document{Origin: l.path, Bytes: parts[l.section]}
	manifest, err := render.ParseValues(section)
	if err != nil {
		return nil, err
	}
	value := document[l.keys[len(l.keys)-1]]
	if inner, isText := jsontree.Get(manifest, l.keys...).(string); isText {
		edited, err := textedit.Apply(render.Document{Origin: l.path, Bytes: []byte(inner)}, document)
		if value = string(edited); err != nil {
			return nil, err
		}
	}
	if parts[l.section], err = textedit.Apply(section, jsontree.With(manifest, value, l.keys...)); err != nil {
		return nil, err
	}
	return encode(slices.Concat(parts...))
}
