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
)

// Only tests change these limits.
var (
	// The jsonpatch library copies a value at every level that it descends, so its memory use follows measure's nested size.
	maxNestedBytes = 16 << 20
	// maxPatchWork bounds the time that all batches of operations take, in bytes. A value costs about as much as 64 bytes.
	maxPatchWork = 64 << 20
)

// A patchList is a validated RFC 6902 document, with its nested size.
type patchList struct {
	operations jsonpatch.Patch
	nested     int
}

func parsePatches(text []byte, lock *largeInputLock) (patchList, error) {
	if len(text) > maxPatchBytes {
		return patchList{}, fmt.Errorf("they are more than %d MiB", maxPatchBytes>>20)
	}
	value, err := parseJSONValue(text, lock.newBudget())
	if err != nil || value == nil {
		return patchList{}, err
	}
	list, isList := value.([]any)
	if !isList || len(list) > maxPatches || len(jsonlist.Objects(list)) != len(list) {
		return patchList{}, fmt.Errorf("they must be a list of at most %d operations", maxPatches)
	}
	for i, operation := range jsonlist.Objects(list) {
		for _, pointer := range []string{textAt(operation, "path"), textAt(operation, "from")} {
			// The jsonpatch library would ignore whatever comes before the first slash.
			if pointer != "" && pointer[0] != '/' || strings.Count(pointer, "/") > maxDepth {
				return patchList{}, fmt.Errorf("operation %d: a path must start with / and have at most %d parts", i+1, maxDepth)
			}
		}
	}
	var p patchList
	if _, p.nested, err = measure(value, lock.newBudget(), 0); err != nil {
		return patchList{}, err
	}
	if p.operations, err = jsonpatch.DecodePatch(text); err != nil {
		return patchList{}, fmt.Errorf("%.300s", err.Error())
	}
	return p, nil
}

// mayChange reports whether the patches may change a top-level key.
func (p patchList) mayChange(key string) bool {
	return slices.ContainsFunc(p.operations, func(operation jsonpatch.Operation) bool {
		path, _ := operation.Path()
		from, _ := operation.From()
		return operation.Kind() != "test" && (path == "" || strings.HasPrefix(path+"/", "/"+key+"/")) ||
			operation.Kind() == "move" && strings.HasPrefix(from+"/", "/"+key+"/")
	})
}

// apply runs the operations in batches that end after each copy or move. Those two can double a tree's size or depth, so
// the limits are checked again after each batch.
func (p patchList) apply(u *unwrapped, lock *largeInputLock) error {
	work := 0
	for rest := p.operations; len(rest) > 0; {
		count := 1 + slices.IndexFunc(rest, func(o jsonpatch.Operation) bool { return o.Kind() == "copy" || o.Kind() == "move" })
		if count == 0 {
			count = len(rest)
		}
		b := lock.newBudget()
		size, nested, err := measure(u.tree, b, 0)
		if err != nil {
			return err
		}
		if nested += p.nested; nested > maxNestedBytes {
			return errors.New("the dashboard is too large to patch; use values")
		} else if nested > maxNestedBytes/16 {
			lock.acquire()
		}
		if work += nested + 64*b.values; work > maxPatchWork {
			return errors.New("too many copy and move operations for a dashboard of this size")
		}

		document := appendValue(make([]byte, 0, size), u.tree)
		u.tree = nil // lets the old tree be garbage-collected while the patch runs
		if document, err = applyBatch(rest[:count], document); err != nil {
			return err
		}
		b = lock.newBudget()
		if err := b.spendBytes(len(document)); err != nil {
			return err
		}
		if u.tree, err = parseJSONObject(document, b); err != nil {
			if syntax, ok := errors.AsType[*SyntaxError](err); ok && syntax.redacted == "" {
				return errors.New("the result: " + syntax.Problem) // the line and column are not in any file of the user's
			}
			return errors.New("the result is not a JSON object")
		}
		rest = rest[count:]
	}
	return nil
}

func applyBatch(operations jsonpatch.Patch, document []byte) (patched []byte, err error) {
	// The jsonpatch library panics on some operations on null.
	defer func() {
		if recover() != nil {
			err = errors.New("an operation does not apply to a null")
		}
	}()
	if patched, err = operations.ApplyWithOptions(document, &jsonpatch.ApplyOptions{}); err != nil {
		// The library's errors quote the operation and never the document. One of them wraps a nil error.
		return nil, fmt.Errorf("%.300s", strings.TrimSuffix(err.Error(), ": %!w(<nil>)"))
	}
	return patched, nil
}
