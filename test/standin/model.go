package standin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"time"
)

// model is decoded dashboard JSON. Like Grafana, its methods treat a value of the wrong type as absent.
type model map[string]any

// decodeModel keeps numbers as written if exact, and otherwise rounds them to float64.
func decodeModel(raw []byte, exact bool) (model, error) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if exact {
		decoder.UseNumber()
	}
	var m model
	if err := decoder.Decode(&m); err != nil || m == nil {
		return nil, errBadRequestData
	}
	return m, nil
}

// mustDecode is for bytes that the stand-in encoded itself.
func mustDecode(raw []byte) model {
	m, err := decodeModel(raw, false)
	if err != nil {
		panic(fmt.Sprintf("standin: stored JSON is corrupt: %.80s", raw))
	}
	return m
}

// mustEncode is for values that were decoded from JSON.
func mustEncode(value any) json.RawMessage {
	raw, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("standin: %v", err))
	}
	return raw
}

func asModel(value any) model {
	m, _ := value.(map[string]any)
	return m
}

func (m model) text(key string) string {
	s, _ := m[key].(string)
	return s
}

func (m model) list(key string) []any {
	items, _ := m[key].([]any)
	return items
}

func (m model) has(key string) bool {
	_, ok := m[key]
	return ok
}

func (m model) number(key string) int64 {
	switch n := m[key].(type) {
	case float64:
		return int64(n)
	case json.Number:
		i, _ := n.Int64()
		return i
	}
	return 0
}

func (m model) tags() []string {
	tags := []string{}
	for _, item := range m.list("tags") {
		if tag, ok := item.(string); ok {
			tags = append(tags, tag)
		}
	}
	return tags
}

// spec encodes the model without id, uid and version, which Grafana stores separately.
func (m model) spec() json.RawMessage {
	spec := maps.Clone(m)
	delete(spec, "id")
	delete(spec, "uid")
	delete(spec, "version")
	return mustEncode(spec)
}

// libraryPanelUIDs lists the library panels in use, also inside collapsed rows.
func (m model) libraryPanelUIDs() []string {
	var uids []string
	for _, item := range m.list("panels") {
		panel := asModel(item)
		if uid := asModel(panel["libraryPanel"]).text("uid"); uid != "" {
			uids = append(uids, uid)
		}
		uids = append(uids, panel.libraryPanelUIDs()...)
	}
	return uids
}

func stripByteOrderMarks(value any) any {
	switch v := value.(type) {
	case string:
		return strings.ReplaceAll(v, "\ufeff", "")
	case []any:
		for i := range v {
			v[i] = stripByteOrderMarks(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = stripByteOrderMarks(v[key])
		}
	}
	return value
}

// minRefresh is the default of min_refresh_interval.
const minRefresh = 5 * time.Second

// calendarDuration matches the units that Grafana adds to Go's.
var calendarDuration = regexp.MustCompile(`^(\d+)[dwMy]$`)

func checkRefresh(refresh string, minimum time.Duration) error {
	if refresh == "" || refresh == "auto" {
		return nil
	}
	interval, err := time.ParseDuration(refresh)
	if match := calendarDuration.FindStringSubmatch(refresh); match != nil {
		// Every unit is read as days, because a day is already above any minimum.
		interval, err = time.ParseDuration(match[1] + "h")
		interval *= 24
	}
	switch {
	case err != nil:
		return badRequest(fmt.Sprintf("parsing refresh duration %q failed: %v", refresh, err))
	case interval < minimum:
		return badRequest("Dashboard refresh interval is too low")
	}
	return nil
}
