package jsontree

import (
	"slices"
	"strconv"
	"strings"
)

// Differences returns the places at which b differs from a. A list's own place stands for the order of its items.
func Differences(a, b any) []Path { return differences(nil, a, b) }

func differences(at Path, a, b any) (found []Path) {
	switch listA, listB := List(a), List(b); {
	case Equal(a, b):
	case Object(a) != nil && Object(b) != nil:
		for _, key := range Keys(Object(a), Object(b)) {
			found = append(found, differences(at.key(key, firstPresent(Get(a, key), Get(b, key))), Get(a, key), Get(b, key))...)
		}
	case listA != nil && listB != nil && hasObjects(listA, listB):
		aligned := Align(listA, listB)
		for i := range listA {
			if j := slices.Index(aligned, i); j < 0 {
				found = append(found, at.item(listA, i))
			} else {
				found = append(found, differences(at.item(listA, i), listA[i], listB[j])...)
			}
		}
		for j, i := range aligned {
			if i == Unmatched {
				found = append(found, at.item(listB, j))
			}
		}
		if isReordered(aligned) {
			found = append(found, at)
		}
	default:
		found = []Path{at}
	}
	return found
}

// Operation is one step of an RFC 6902 patch.
type Operation struct {
	Op    string `json:"op"`
	From  string `json:"from,omitempty"`
	Path  string `json:"path"`
	Value *any   `json:"value,omitempty"`
}

// Patch returns the operations that turn a into b. They hold no value of a that b lacks.
func Patch(a, b any) []Operation { return patch("", a, b) }

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func patch(at string, a, b any) (operations []Operation) {
	switch listA, listB := List(a), List(b); {
	case Equal(a, b):
		return nil
	case a == Absent:
		return []Operation{{Op: "add", Path: at, Value: &b}}
	case b == Absent:
		return []Operation{{Op: "remove", Path: at}}
	case Object(a) != nil && Object(b) != nil:
		for _, key := range Keys(Object(a), Object(b)) {
			operations = append(operations, patch(at+"/"+pointerEscapes.Replace(key), Get(a, key), Get(b, key))...)
		}
		return operations
	case listA != nil && listB != nil && hasObjects(listA, listB):
		return patchList(at, listA, listB)
	}
	return []Operation{{Op: "replace", Path: at, Value: &b}}
}

func patchList(at string, a, b []any) (operations []Operation) {
	item := func(index int) string { return at + "/" + strconv.Itoa(index) }
	aligned := Align(a, b)
	// current has the index in a of each item that the list holds after the operations so far.
	var current []int
	for i := range a {
		if slices.Contains(aligned, i) {
			current = append(current, i)
		} else {
			operations = append(operations, Operation{Op: "remove", Path: item(len(current))})
		}
	}
	for j, i := range aligned {
		old := Absent
		if i != Unmatched {
			from := slices.Index(current, i)
			if old, current = a[i], slices.Delete(current, from, from+1); from != j {
				operations = append(operations, Operation{Op: "move", From: item(from), Path: item(j)})
			}
		}
		current = slices.Insert(current, j, i)
		operations = append(operations, patch(item(j), old, b[j])...)
	}
	return operations
}
