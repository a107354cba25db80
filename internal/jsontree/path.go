package jsontree

import "slices"

// Step leads from an object to one of its values, or from a list to one of its items.
type Step struct {
	// Key is set for an object.
	Key string
	// InList means that the step leads to List[Index].
	InList bool
	List   []any
	Index  int
	// Value is what the step leads to.
	Value any
}

// Path is a place in a tree.
type Path []Step

func (p Path) key(key string, value any) Path {
	return append(slices.Clip(p), Step{Key: key, Value: value})
}

func (p Path) item(list []any, index int) Path {
	return append(slices.Clip(p), Step{InList: true, List: list, Index: index, Value: list[index]})
}

// In returns what another version of the tree has at this place, or Absent. Items may have moved within their lists.
func (p Path) In(tree any) any {
	for _, step := range p {
		if !step.InList {
			tree = Get(tree, step.Key)
		} else if i := Align(List(tree), step.List)[step.Index]; i != Unmatched {
			tree = List(tree)[i]
		} else {
			return Absent
		}
	}
	return tree
}

// firstPresent returns Absent only if all values are.
func firstPresent(values ...any) any {
	for _, value := range values {
		if value != Absent {
			return value
		}
	}
	return Absent
}
