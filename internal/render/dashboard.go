// Package render turns the dashboards, panels and datasources that users wrote into the JSON that Grafana gets. It uses no network,
// disk or clock.
package render

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
)

// MarkKey is the top-level key under which a saved dashboard holds its ownership mark.
const MarkKey = "__hashboard"

// Dashboard is a dashboard ready to be saved, once its Inputs are bound.
type Dashboard struct {
	UID, Title string
	// JSON is canonical: sorted keys, no spaces, and none of the keys that Grafana,
	// its export or the operator set. For V2 it is the bare spec, which has no uid.
	JSON []byte
	V2   bool
	// APIVersion is the version that a v2 resource declared, without its group.
	APIVersion string
	// Inputs are the datasources that JSON and Panels still refer to as ${NAME}, sorted by name.
	Inputs []Input
	// Panels are the library panels that were exported with the dashboard and that it uses, sorted by uid.
	Panels []LibraryPanel
}

// LibraryPanel is a panel that Grafana stores apart from the dashboards that show it.
type LibraryPanel struct {
	UID, Name string
	// Model is canonical JSON.
	Model []byte
}

// Digest hashes everything that decides what Grafana gets. Ownership marks store it, so the formula must not change.
func (d Dashboard) Digest() string {
	if !d.V2 && len(d.Inputs) == 0 && len(d.Panels) == 0 {
		return Digest(d.JSON) // classic JSON includes the uid
	}
	parts := fmt.Appendf(nil, "%q %t %q %s %q", d.UID, d.V2, d.APIVersion, Digest(d.JSON), d.Inputs)
	for _, panel := range d.Panels {
		parts = fmt.Appendf(parts, " %q %q %s", panel.UID, panel.Name, Digest(panel.Model))
	}
	return Digest(parts)
}

// Retitle takes a dashboard that Grafana returned, and returns it as canonical JSON with a new title.
func Retitle(stored []byte, title string) ([]byte, error) {
	tree, err := ParseJSON(stored)
	if err != nil {
		return nil, err
	}
	dropMetadata(tree)
	tree["title"] = title
	return Canonical(tree)
}

// dropMetadata removes the keys that describe one stored copy of a dashboard and not its content. A leftover id would make
// Grafana overwrite whichever dashboard has that id.
func dropMetadata(tree map[string]any) {
	delete(tree, "id")
	delete(tree, "version")
	delete(tree, MarkKey)
}

// Canonical encodes a value so that equal content gives equal bytes.
func Canonical(value any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, fmt.Errorf("encoding JSON: %w", err)
	}
	return bytes.TrimSpace(encoded.Bytes()), nil
}

// Digest returns "sha256:" and the hash of content, which is usually canonical JSON.
func Digest(content []byte) string {
	sum := sha256.Sum256(content)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// DeriveUID makes a uid that depends on names alone, so URLs survive a cluster rebuild. Changing the formula would move
// every dashboard that has a derived uid.
func DeriveUID(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}
