package render

import (
	"encoding/json"
	"regexp"
	"strings"
)

var validUID = regexp.MustCompile(`^[A-Za-z0-9_-]{1,40}$`)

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

// quotePanelUIDs turns numeric uids in references to library panels into strings, because Grafana treats a number as missing.
func quotePanelUIDs(dashboard map[string]any) {
	eachPanelReference(dashboard, func(reference map[string]any) {
		if uid := numericUID(reference); uid != "" {
			reference["uid"] = uid
		}
	})
}
