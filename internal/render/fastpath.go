package render

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"hashboard.dev/hashboard/internal/jsonlist"
)

// renderFast renders a classic JSON dashboard that only needs its keys sorted, without building a tree, in about half the
// time of renderTree (see BenchmarkPublished). It returns false for any other input, including invalid input. Where it
// succeeds, renderTree gives the same result.
func renderFast(text []byte, options Options) (Dashboard, bool) {
	// Text that wouldn't fit in a ConfigMap is left to renderTree, so that the pooled buffers stay small.
	if len(options.Layers)+len(options.Variables)+len(options.Patches)+len(options.Datasources) > 0 || len(text) > maxBytes/16 {
		return Dashboard{}, false
	}
	s := keySorters.Get().(*keySorter)
	defer keySorters.Put(s)
	s.input = *bytes.NewBuffer(text)
	s.tokens.Reset(&s.input, decodeLikeGrafana...)
	s.out, s.members, s.objects, s.values = s.out[:0], s.members[:0], 0, 0
	if s.tokens.PeekKind() != '{' || !s.readMembers(0) || !atEnd(&s.tokens) || mayHaveNumericPanelUID(s.out) {
		return Dashboard{}, false
	}

	var title, uid string
	kept := s.members[:0]
	for _, m := range s.members {
		value, ok := s.out[m.colon+1:m.end], true
		switch string(s.key(m)) {
		case "apiVersion", "dashboard", "elements", "layout":
			ok = false
		case "__elements":
			ok = len(value) == len("{}")
		case "__inputs":
			ok = inputsUnused(value, s.out)
		case "id", "version", MarkKey, "__requires":
		case "uid":
			uid, ok = unquote(value)
			ok = ok || string(value) == "null"
		case "title":
			title, ok = unquote(value)
			fallthrough
		default:
			kept = append(kept, m)
		}
		if !ok {
			return Dashboard{}, false
		}
	}
	d := Dashboard{UID: cmp.Or(options.UID, uid, options.DefaultUID), Title: strings.TrimSpace(title)}
	if d.Title == "" || !validUID.MatchString(d.UID) {
		return Dashboard{}, false
	}
	start := len(s.out)
	s.out = appendString(append(s.out, `"uid":`...), d.UID)
	kept = append(kept, member{int32(start), int32(start + len(`"uid"`)), int32(len(s.out))})
	s.members = kept
	if !s.join(s.members) {
		return Dashboard{}, false
	}
	d.JSON = escapeSeparators(bytes.Clone(s.joined))
	return d, true
}

// inputsUnused reports whether the dashboard refers to none of its __inputs, as is true of many published dashboards.
func inputsUnused(declared, dashboard []byte) bool {
	if len(declared) > 2048 {
		return false
	}
	value, err := parseJSONValue(declared, new(largeInputLock).newBudget()) // too small to acquire the lock
	for _, input := range jsonlist.Objects(value) {
		if bytes.Contains(dashboard, bytes.Trim(appendString(nil, "${"+textAt(input, "name")+"}"), `"`)) {
			return false
		}
	}
	return err == nil
}

func unquote(value []byte) (string, bool) {
	if value[0] != '"' {
		return "", false
	}
	text, err := jsontext.AppendUnquote(nil, value)
	return string(text), err == nil
}

// A keySorter copies JSON tokens to out, and sorts the members of each object when the object ends.
type keySorter struct {
	input           bytes.Buffer
	tokens          jsontext.Decoder
	out, joined     []byte
	members         []member // the members of the objects that have not ended yet
	objects, values int
}

// A member is the position of one "key":value in out.
type member struct{ start, colon, end int32 }

var keySorters = sync.Pool{New: func() any { return new(keySorter) }}

func (s *keySorter) key(m member) []byte { return s.out[m.start+1 : m.colon-1] }

func (s *keySorter) readValue(depth int) bool {
	// renderTree also counts the dashboard itself, and the uid that it may add.
	if s.values++; depth > maxDepth || s.values > maxValues-2 {
		return false
	}
	switch s.tokens.PeekKind() {
	case '{':
		start, first := len(s.out), len(s.members)
		if !s.readMembers(depth) || !s.join(s.members[first:]) {
			return false
		}
		s.out, s.members = append(s.out[:start], s.joined...), s.members[:first]
		return true
	case '[':
		ok := s.skipToken()
		s.out = append(s.out, '[')
		for i := 0; ok && s.tokens.PeekKind() != ']'; i++ {
			if i > 0 {
				s.out = append(s.out, ',')
			}
			ok = s.readValue(depth + 1)
		}
		s.out = append(s.out, ']')
		return ok && s.skipToken()
	}
	raw, err := s.tokens.ReadValue()
	if err != nil {
		return false
	}
	// These are the only escapes that the canonical form may spell another way.
	if bytes.IndexByte(raw, '\\') >= 0 && (bytes.Contains(raw, []byte(`\u`)) || bytes.Contains(raw, []byte(`\/`))) {
		s.joined, err = jsontext.AppendUnquote(s.joined[:0], raw)
		s.out = appendString(s.out, s.joined)
		return err == nil
	}
	s.out = append(s.out, raw...)
	return true
}

func (s *keySorter) readMembers(depth int) bool {
	if s.objects++; s.objects > maxObjects || !s.skipToken() {
		return false
	}
	for s.tokens.PeekKind() != '}' {
		key, err := s.tokens.ReadValue()
		if err != nil || bytes.IndexByte(key, '\\') >= 0 { // an escaped key doesn't sort by its bytes
			return false
		}
		start, colon := len(s.out), len(s.out)+len(key)
		s.out = append(append(s.out, key...), ':')
		if !s.readValue(depth + 1) {
			return false
		}
		s.members = append(s.members, member{int32(start), int32(colon), int32(len(s.out))})
	}
	return s.skipToken()
}

func (s *keySorter) skipToken() bool {
	_, err := s.tokens.ReadToken()
	return err == nil
}

// join writes members to joined as an object, unless a key is repeated.
func (s *keySorter) join(members []member) bool {
	slices.SortFunc(members, func(a, b member) int { return bytes.Compare(s.key(a), s.key(b)) })
	s.joined = append(s.joined[:0], '{')
	for i, m := range members {
		if i > 0 {
			if bytes.Equal(s.key(members[i-1]), s.key(m)) {
				return false
			}
			s.joined = append(s.joined, ',')
		}
		s.joined = append(s.joined, s.out[m.start:m.end]...)
	}
	s.joined = append(s.joined, '}')
	return true
}

var numericUIDField = regexp.MustCompile(`"uid":[-\d]`)

// mayHaveNumericPanelUID searches JSON that has no spaces between its tokens.
func mayHaveNumericPanelUID(compact []byte) bool {
	return bytes.Contains(compact, []byte(`"libraryPanel"`)) && numericUIDField.Match(compact)
}
