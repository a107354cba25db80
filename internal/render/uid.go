package render

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
)

var validUID = regexp.MustCompile(`^[A-Za-z0-9_-]{1,40}$`)

// ownUID returns the uid that a dashboard gives itself, or "". Grafana's import trims text, and
// makes up a random uid in place of anything else. A number's digits give the same uid every time.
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

// quotePanelUIDs makes text of numeric references to library panels, which Grafana takes for missing.
func quotePanelUIDs(dashboard map[string]any) {
	eachPanelReference(dashboard, func(reference map[string]any) {
		if uid := numericUID(reference); uid != "" {
			reference["uid"] = uid
		}
	})
}

var uidThatIsANumber = regexp.MustCompile(`"uid":[-\d]`)

// mayHaveNumericPanelUID searches JSON that has no spaces between its tokens.
func mayHaveNumericPanelUID(compact []byte) bool {
	return bytes.Contains(compact, []byte(`"libraryPanel"`)) && uidThatIsANumber.Match(compact)
}
