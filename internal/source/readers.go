package source

import (
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// CrossNamespaceReaders lists the namespaces whose resources may read ConfigMaps in other namespaces.
type CrossNamespaceReaders []string

// Check fails unless a resource in the namespace reader may read from namespace. An empty namespace stands for all.
func (r CrossNamespaceReaders) Check(reader, namespace string) error {
	if reader == namespace || slices.Contains(r, reader) {
		return nil
	}
	return fault.New(api.ReasonNamespaceNotAllowed,
		"reading other namespaces needs the operator to run with --cross-namespace-readers=%s", reader)
}
