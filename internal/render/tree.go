package render

// A tree is made of map[string]any, []any, string, json.Number, bool and nil.
// These read one leniently: what has the wrong shape counts as absent.

func objectAt(object map[string]any, key string) map[string]any {
	found, _ := object[key].(map[string]any)
	return found
}

func textAt(object map[string]any, key string) string {
	found, _ := object[key].(string)
	return found
}
