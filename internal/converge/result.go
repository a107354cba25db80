package converge

import (
	"cmp"
	"fmt"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
)

// Result is the result of a sync or a removal.
type Result struct {
	// Record is the target's new entry in the status. If Err is set, it has the error's reason and message.
	Record api.InstanceStatus
	Err    error
	// Missing is set if the task succeeded without something that Grafana lacks. Record then
	// has its reason and message, and the task is repeated as after a failure.
	Missing error
	// Exists means that this task read or wrote the object, and that the resource holds or uses it.
	Exists bool
	// Summary is set if the object is as declared, and the drift scan can detect any change to it by this summary.
	Summary adapter.Summary
	// Event and Note are the reason and message of a Kubernetes Event, if something happened that users should know of.
	Event, Note string
	// Tokens is set by SyncTokens.
	Tokens adapter.TokenResult
}

// Failed is the result of a task that failed. The record keeps what it knew about the object.
func Failed(record api.InstanceStatus, err error) Result {
	record.Reason, record.Message = fault.Reason(err), err.Error()
	return Result{Record: record, Err: err}
}

func succeeded(record api.InstanceStatus, reason, message string) Result {
	record.Reason, record.Message = reason, message
	return Result{Record: record, Exists: true}
}

func (r Result) withEvent(event, format string, args ...any) Result {
	if r.Err == nil {
		r.Event, r.Note = event, fmt.Sprintf(format, args...)
	}
	return r
}

// withNote adds to the message of an object that is in sync.
func (r Result) withNote(note string) Result {
	if note != "" && r.Record.Reason == api.ReasonSynced {
		r.Record.Message = strings.TrimPrefix(r.Record.Message+"; "+note, "; ")
	}
	return r
}

// lacking reports what an object was written without. It sets no Err, because the content
// was accepted: it is the last good version, and replaces the object with a former uid.
func (r Result) lacking(missing error) Result {
	if missing != nil && r.Err == nil && r.Record.Held() {
		r.Record, r.Missing = Failed(r.Record, missing).Record, missing
	}
	return r
}

// inSync is the result for an object that equals what the resource declares.
func (s syncer) inSync(live *adapter.Live, o observation) Result {
	result := succeeded(s.heldRecord(live, o.want), api.ReasonSynced, o.note)
	// Library panels change without raising the dashboard's version, so a list misses the change.
	if live.Mark != nil && len(live.Mark.Parts) == 0 {
		result.Summary = summaryOf(result.Record)
		result.Summary.ResourceVersion = live.ResourceVersion
	}
	return result
}

// unheldRecord is the record of a target that the resource does not hold. It describes the object only
// if withObject is set, so that a status reveals nothing about someone else's object.
func (s syncer) unheldRecord(live *adapter.Live, withObject bool) api.InstanceStatus {
	record := api.InstanceStatus{Name: s.Record.Name, UID: s.uid()}
	if live == nil || !withObject {
		return record
	}
	if live.UID != record.UID {
		record.UID, record.DeclaredUID = live.UID, record.UID
	}
	record.ID, record.Created, record.Version = live.ID, live.Created, live.Version
	record.URL, record.FolderUID, record.Provisioned = live.URL, live.FolderUID, live.Provisioned
	return record
}

func (s syncer) heldRecord(live *adapter.Live, mark ownership.Mark) api.InstanceStatus {
	record := s.unheldRecord(live, true)
	record.OwnerID, record.Digest, record.FolderUID, record.Adopted = mark.Owner, mark.Digest, mark.Folder, mark.Adopted
	record.Bindings, record.Seal, record.PathHash = mark.Bindings, mark.Seal, mark.Path
	record.Inputs, record.Writer, record.Fingerprint = mark.Inputs, cmp.Or(live.Mark, &mark).Writer, live.Fingerprint
	record.Parts = live.Parts
	return record
}

func summaryOf(record api.InstanceStatus) adapter.Summary {
	summary := adapter.Summary{ID: record.ID, Version: record.Version, FolderUID: record.FolderUID}
	if record.Version == 0 {
		summary.Fingerprint = record.Fingerprint
	}
	return summary
}
