package render

// AsSaved returns a dashboard that Grafana holds and one that it would get, in a form in which
// neither Grafana's rewriting nor an export's leftovers set them apart. live may be nil.
func AsSaved(live, want []byte) (was, will map[string]any) {
	was, will = asStored(live), asStored(want)
	for _, key := range exportKeys {
		delete(was, key)
	}
	refreshOf := func(tree map[string]any) []byte {
		encoded, _ := Canonical(map[string]any{"refresh": tree["refresh"]}) // it was just decoded
		return encoded
	}
	if was["refresh"] != nil && SameDashboard(refreshOf(will), refreshOf(was)) {
		will["refresh"] = was["refresh"]
	}
	return was, will
}
