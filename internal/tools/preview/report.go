package preview

import (
	"slices"

	"hashboard.dev/hashboard/internal/tools/changes"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// What would happen to an object.
const (
	Create  = "create"
	Update  = "update"
	Adopt   = "adopt"
	Refused = "refused"
	Skipped = "skipped"
)

// Object is a resource that would change something, or whose effect is unknown.
type Object struct {
	manifests.Identity
	// File is the path of a bare dashboard, which has no namespace or name.
	File   string `json:"file,omitempty"`
	UID    string `json:"uid,omitempty"`
	Title  string `json:"title,omitempty"`
	Action string `json:"action"`
	// Reason is the condition reason of a refusal.
	Reason  string           `json:"reason,omitempty"`
	Message string           `json:"message,omitempty"`
	Changes []changes.Change `json:"changes"`
}

// Report is the outcome of a comparison.
type Report struct {
	Objects   []Object `json:"objects"`
	Unchanged int      `json:"unchanged"`
}

// Count returns how many objects have one of these actions.
func (r Report) Count(actions ...string) (count int) {
	for _, object := range r.Objects {
		if slices.Contains(actions, object.Action) {
			count++
		}
	}
	return count
}
