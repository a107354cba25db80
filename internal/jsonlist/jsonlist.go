// Package jsonlist reads decoded JSON lists leniently: a value of the wrong type counts as absent.
package jsonlist

// Objects returns the objects in a list. They are not copied, so changing one changes the list.
func Objects(list any) (objects []map[string]any) {
	items, _ := list.([]any)
	for _, item := range items {
		if object, ok := item.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

// Named returns the object of this name in a list, or nil.
func Named(list any, name string) map[string]any {
	for _, object := range Objects(list) {
		if object["name"] == name {
			return object
		}
	}
	return nil
}
