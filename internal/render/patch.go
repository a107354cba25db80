package render

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"hashboard.dev/hashboard/internal/jsonlist"
)

const (
	maxPatchBytes = 1 << 20
	maxPatches    = 1000
	// The library keeps a copy of a value for every level that it descends, so
	// its memory follows the nested size that measure returns.
	maxNestedBytes = 16 << 20
	// maxPatchWork bounds the time of all rounds together. A value costs about as much as 64 bytes.
	maxPatchWork = 64 << 20
)

// A patchList is a checked RFC 6902 document.
type patchList struct {
	operations jsonpatch.Patch
	nested     int
}

func parsePatches(text []byte, t *turn) (patchList, error) {
	if len(text) > maxPatchBytes {
		return patchList{}, fmt.Errorf("they are more than %d MiB", maxPatchBytes>>20)
	}
	value, err := parseJSONValue(text, t.budget())
	if err != nil || value == nil {
		return patchList{}, err
	}
	list, isList := value.([]any)
	if !isList || len(list) > maxPatches || len(jsonlist.Objects(list)) != len(list) {
		return patchList{}, fmt.Errorf("they must be a list of at most %d operations", maxPatches)
	}
	for i, operation := range jsonlist.Objects(list) {
		for _, pointer := range []string{textAt(operation, "path"), textAt(operation, "from")} {
			// The library would skip whatever comes before the first slash.
			if pointer != "" && pointer[0] != '/' || strings.Count(pointer, "/") > maxDepth {
				return patchList{}, fmt.Errorf("operation %d: a path must start with / and have at most %d parts", i+1, maxDepth)
			}
		}
	}
	var p patchList
	if _, p.nested, err = measure(value, t.budget(), 0); err != nil {
		return patchList{}, err
	}
	if p.operations, err = jsonpatch.DecodePatch(text); err != nil {
		return patchList{}, fmt.Errorf("%.300s", err.Error())
	}
	return p, nil
}

// touches reports whether the patches may have changed a top-level key.
func (p patchList) touches(key string) bool {
	return slices.ContainsFunc(p.operations, func(operation jsonpatch.Operation) bool {
		path, _ := operation.Path()
		from, _ := operation.From()
		return operation.Kind() != "test" && (path == "" || strings.HasPrefix(path+"/", "/"+key+"/")) ||
			operation.Kind() == "move" && strings.HasPrefix(from+"/", "/"+key+"/")
	})
}

// apply works in rounds that end after each copy or move. Those can double a
// tree's size or depth, so the limits are checked again before it goes on.
func (p patchList) apply(f *form, t *turn) error {
	work := 0
	for rest := p.operations; len(rest) > 0; {
		count := 1 + slices.IndexFunc(rest, func(o jsonpatch.Operation) bool { return o.Kind() == "copy" || o.Kind() == "move" })
		if count == 0 {
			count = len(rest)
		}
		b := t.budget()
		size, nested, err := measure(f.tree, b, 0)
		if err != nil {
			return err
		}
		if nested += p.nested; nested > maxNestedBytes {
			return errors.New("the dashboard is too large to patch; use values")
		} else if nested > maxNestedBytes/16 {
			t.take()
		}
		if work += nested + 64*b.values; work > maxPatchWork {
			return errors.New("too many copy and move operations for a dashboard of this size")
		}

		document := appendValue(make([]byte, 0, size), f.tree)
		f.tree = nil // so that it can be collected meanwhile
		if document, err = applyRound(rest[:count], document); err != nil {
			return err
		}
		b = t.budget()
		if err := b.spendBytes(len(document)); err != nil {
			return err
		}
		if f.tree, err = parseJSONObject(document, b); err != nil {
			if syntax, ok := errors.AsType[*SyntaxError](err); ok && syntax.discreet == "" {
				return errors.New("the result: " + syntax.Problem) // its position is in nobody's file
			}
			return errors.New("the result is not a JSON object")
		}
		rest = rest[count:]
	}
	return nil
}

func applyRound(operations jsonpatch.Patch, document []byte) (patched []byte, err error) {
	// The library dereferences nil for some operations on null.
	defer func() {
		if recover() != nil {
			err = errors.New("an operation does not apply to a null")
		}
	}()
	if patched, err = operations.ApplyWithOptions(document, &jsonpatch.ApplyOptions{}); err != nil {
		// It quotes the operation, never the document. One of its messages wraps a nil error.
		return nil, fmt.Errorf("%.300s", strings.TrimSuffix(err.Error(), ": %!w(<nil>)"))
	}
	return patched, nil
}
