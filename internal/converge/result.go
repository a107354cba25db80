package converge

import (
	"cmp"
	"fmt"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
)

// Result is how a visit went.
type Result struct {
	// Record is the new state, and says why if Err is set.
	Record api.InstanceStatus
	Err    error
	// Exists means that the object was seen or written, and is of use to the resource.
	Exists bool
	// Summary is set if the object is as wanted, and stays so for as long as lists show this.
	Summary adapter.Summary
	// Event and Note tell of something that users should know happened.
	Event, Note string
}

// Failed is the outcome of a visit that learned nothing.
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

// inSync is the outcome for an object that is equal to what is wanted.
func (s syncer) inSync(live *adapter.Live, o observation) Result {
	result := succeeded(s.heldRecord(live, o.want), api.ReasonSynced, o.note)
	// Its parts can change while it doesn't.
	if live.Mark != nil && len(live.Mark.Parts) == 0 {
		result.Summary = summaryOf(result.Record)
	}
	return result
}

// unheldRecord is the record of a place that the resource doesn't hold. It says
// nothing of an object that is none of the resource's business.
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
	return record
}

func summaryOf(record api.InstanceStatus) adapter.Summary {
	return adapter.Summary{ID: record.ID, Version: record.Version, FolderUID: record.FolderUID}
}
