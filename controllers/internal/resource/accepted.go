package resource

import (
	"time"

	"hashboard.dev/hashboard/internal/desired"
)

// The status names the last good version, but only from the reconcile after the save. If a bad release arrives
// during the save or just after it, the status still names the version before, and Grafana must not go back to that.

// accepted is the newest revision that a Grafana has accepted.
type accepted struct {
	// revision is nil once the status names it.
	revision *desired.Revision
	// currentAt is when the revision was the current one. A slow Grafana may accept an older one later.
	currentAt time.Time
}

// record notes a sync that has succeeded. Content with no source is not kept as a last good version.
func (a *accepted) record(done *syncTask) {
	if done.currentAt.After(a.currentAt) && done.revision.Source != nil {
		*a = accepted{done.revision, done.currentAt}
	}
}

// update corrects a task that was queued before the revision was accepted. It returns false if the task is
// to write an older last good version. The reconcile that follows every result queues another in its place.
func (a accepted) update(queued *syncTask) (stillValid bool) {
	switch {
	case a.revision == nil, a.revision.UID != queued.revision.UID, a.revision.Digest == queued.revision.Digest:
	case queued.currentAt.IsZero():
		return false
	default:
		queued.fallback = a.revision
	}
	return true
}

// lastGood returns the accepted revision if the status doesn't name it yet, and otherwise the one that was loaded from the status.
func (s *state) lastGood(content desired.Content, digestInStatus string) *desired.Revision {
	s.mu.Lock()
	defer s.mu.Unlock()
	revision := s.accepted.revision
	if revision == nil || revision.Digest == digestInStatus || content.Current != nil && revision.Digest == content.Current.Digest {
		return content.LastGood
	}
	return revision
}

// releaseAccepted frees the accepted revision if the status names it.
func (s *state) releaseAccepted(digestInStatus string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if revision := s.accepted.revision; revision != nil && revision.Digest == digestInStatus {
		s.accepted.revision = nil
	}
}
