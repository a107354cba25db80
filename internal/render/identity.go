package render

import (
	"encoding/json"
	"regexp"
	"strings"
)

var validUID = regexp.MustCompile(`^[A-Za-z0-9_-]{1,40}$`)

// IsUID reports whether Grafana accepts text as a uid.
func IsUID(text string) bool { return validUID.MatchString(text) }

// ownUID returns the uid that a dashboard declares, or "". Grafana's import trims a string, and replaces any other type
// with a random uid. Here a number's digits are used, so that the uid is the same every time.
func ownUID(dashboard map[string]any) string {
	if uid := numericUID(dashboard); uid != "" {
		return uid
	}
	return strings.TrimSpace(textAt(dashboard, "uid"))
}

// numericUID returns an object's uid as text, if it is a whole number that is short enough. Some tools write 4711 as 4711.0.
func numericUID(object map[string]any) string {
	number, _ := object["uid"].(json.Number)
	if whole, fraction, _ := strings.Cut(number.String(), "."); validUID.MatchString(whole) && strings.Trim(fraction, "0") == "" {
		return whole
	}
	return ""
}

// Identity is the uid and title that a document declares. Either may be empty.
type Identity struct{ UID, Title string }

// DocumentDigest is the same for documents that differ only in format, such as JSON and YAML, or in spacing and the
// order of keys. A document that can't be parsed has the digest of its bytes.
func DocumentDigest(content []byte) string {
	var lock largeInputLock
	defer lock.release()
	b := lock.newBudget()
	var tree map[string]any
	text, err := readText(content, b)
	if err == nil {
		tree, err = parseObject(text, b)
	}
	if err == nil {
		text, err = encode(tree, lock.newBudget())
	}
	if err != nil {
		return Digest(content)
	}
	return Digest(text)
}

// Identify returns a document's Identity, which is empty if the document can't be parsed.
func Identify(content []byte) Identity {
	var lock largeInputLock
	defer lock.release()
	b := lock.newBudget()
	text, err := readText(content, b)
	if err != nil {
		return Identity{}
	}
	if d, ok := renderFast(text, Options{}); ok {
		return Identity{d.UID, d.Title}
	}
	tree, err := parseObject(text, b)
	if err != nil {
		return Identity{}
	}
	u, err := unwrap(tree)
	if err != nil {
		return Identity{}
	}
	return Identity{ownUID(u.tree), strings.TrimSpace(textAt(u.tree, "title"))}
}
