package adapter

import (
	"errors"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

// ErrStale means that the object changed between reading and writing.
var ErrStale = errors.New("the object changed in the meantime")

// ErrCancelled is the result of a task that was abandoned. It says nothing about the state of the target.
var ErrCancelled = errors.New("the task was cancelled")

// ErrKeepsChanging is the result of a sync whose every attempt ended in a conflict.
var ErrKeepsChanging = grafana.MarkRefused(errors.New("keeps changing while it is being saved; look for another program that writes it"))

// PartError is a failure to write something that comes with an object, such as a dashboard's library panel.
type PartError struct {
	Part string
	Err  error
}

func (e PartError) Error() string { return e.Part + ": " + e.Err.Error() }

func (e PartError) Unwrap() error { return e.Err }

// RefuseProvisioned returns the error for an object that a file or another tool manages.
func RefuseProvisioned(noun, uid string) error {
	return fault.New(api.ReasonProvisioned, "%s %s is provisioned from a file, or managed by Git Sync, Terraform or kubectl; "+
		"it is taken over once the file no longer supplies it, or the tool's annotation grafana.app/managerId is removed", noun, uid)
}
