package wait

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/desired"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/source"
)

// The functions in this file are pure. An error says why a resource is not ready, and verdictOf turns it into a verdict.

// finalReasons are the failures that only another spec or other content can end. Any other failure may be ended by
// another part of the same release, such as a new token or the prune of a renamed resource, so it is waited out.
var finalReasons = sets.New(
	api.ReasonInvalidSpec, api.ReasonInvalidContent, api.ReasonKeyNotFound, api.ReasonRejected,
	api.ReasonNotOwned, api.ReasonChecksumMismatch, api.ReasonAddressNotAllowed,
)

var errSkipped = fault.New(api.ReasonSuspended, "its manifest has spec.suspend, so nothing is written")

func verdictOf(err error) Verdict {
	verdict := Verdict{Waiting, fault.Reason(err), err.Error()}
	if errors.Is(err, errSkipped) {
		verdict.State = Skipped
	} else if finalReasons.Has(verdict.Reason) {
		verdict.State = Failed
	}
	return verdict
}

func notApplied(format string, args ...any) error {
	return fault.New(ReasonNotApplied, format, args...)
}

// checkApplied fails unless the cluster has a resource as it is declared, and the operator may act on it. Either object may be nil.
func checkApplied(declared, live client.Object) error {
	switch {
	case live == nil:
		return notApplied("it is not in the cluster")
	case live.GetDeletionTimestamp() != nil:
		return notApplied("it is being deleted")
	}
	if declared != nil {
		if fields := differences(declared, live); len(fields) > 0 {
			return notApplied("the cluster has another value for %s", fault.List(fields))
		}
	}
	suspend := specOf(live).FieldByName("Suspend") // a route has no such field
	switch suspended := suspend.IsValid() && suspend.Bool(); {
	case suspended && declared != nil:
		return errSkipped
	case suspended:
		return fault.New(api.ReasonSuspended, "spec.suspend is true, so nothing is written or checked")
	}
	return nil
}

func specOf(object client.Object) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName("Spec")
}

// differences names the fields that matter to the operator and differ in the cluster. It quotes no value.
// The specs must be equal, because a field that only the cluster has may be one that this release removes.
func differences(declared, live client.Object) (fields []string) {
	if a, b := specOf(declared).Interface(), specOf(live).Interface(); !equality.Semantic.DeepEqual(a, b) {
		// Free-form fields hold JSON text, which can differ for equal values.
		want, have := asJSON(a), asJSON(b)
		for _, name := range sets.List(sets.KeySet(want).Union(sets.KeySet(have))) {
			if !reflect.DeepEqual(want[name], have[name]) {
				fields = append(fields, "spec."+name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(declared.GetLabels())) {
		if value, ok := live.GetLabels()[name]; !ok || value != declared.GetLabels()[name] {
			fields = append(fields, "the label "+name)
		}
	}
	if value := declared.GetAnnotations()[api.SyncNowAnnotation]; value != "" && value != live.GetAnnotations()[api.SyncNowAnnotation] {
		fields = append(fields, "the annotation "+api.SyncNowAnnotation)
	}
	return fields
}

func asJSON(spec any) (fields map[string]any) {
	encoded, _ := json.Marshal(spec) // it was decoded from JSON
	_ = json.Unmarshal(encoded, &fields)
	return fields
}

// checkObserved fails unless the status has a Ready condition for the current spec and the current sync-now request.
func checkObserved(resource metav1.Object, status api.Status) error {
	if status.ObservedGeneration != resource.GetGeneration() || meta.FindStatusCondition(status.Conditions, api.ConditionReady) == nil {
		return fault.New(api.ReasonProgressing, "the operator has not reported on this spec yet")
	}
	if value := resource.GetAnnotations()[api.SyncNowAnnotation]; value != "" && value != status.LastHandledSyncNow {
		return fault.New(api.ReasonProgressing, "the request %s=%s has not been handled yet", api.SyncNowAnnotation, value)
	}
	return nil
}

// checkInstances compares a status that is Ready with the wanted content, on the selected Grafanas and on all others that the status lists.
func checkInstances(status *api.SyncStatus, want desired.Summary, selected []string) (Verdict, error) {
	if want.AddressHash != "" {
		file := cmp.Or(status.Download, &api.DownloadStatus{})
		if file.AddressHash != want.AddressHash || file.InputsHash != want.InputsHash || status.Source == nil || status.Source.Revision != file.Revision {
			return Verdict{}, fault.New(api.ReasonProgressing, "Grafana doesn't have the download with the wanted address and layers yet")
		}
		want.Digest = status.Digest
	}

	verdict, missing := Verdict{State: Ready, Reason: api.ReasonSynced}, sets.New(selected...)
	for _, record := range status.Instances {
		digest, seal := record.Digest, record.Seal
		switch record.Reason {
		case api.ReasonSynced, api.ReasonDrifted:
		case api.ReasonStandby, api.ReasonBorrowed:
			// The record of an object that the resource doesn't hold has no digest. status.digest is what the operator compared.
			if digest = status.Digest; want.Seal != "" {
				return Verdict{}, fault.New(record.Reason, "Grafana %s has not been given this resource's secrets: %s", record.Name, record.Message)
			}
		default:
			continue // the resource is Ready, so this target is being removed
		}
		switch {
		case digest != want.Digest, want.UID != "" && ownership.TargetOf(record).UID != want.UID:
			return Verdict{}, fault.New(api.ReasonProgressing, "Grafana %s still has other content%s", record.Name, originOf(status))
		case seal != want.Seal:
			return Verdict{}, fault.New(api.ReasonProgressing, "Grafana %s still has other secrets", record.Name)
		case record.Reason != api.ReasonSynced:
			verdict.Reason, verdict.Message = record.Reason, record.Name+": "+record.Message
		}
		missing.Delete(record.Name)
	}
	if missing.Len() > 0 {
		return Verdict{}, fault.New(api.ReasonProgressing, "the operator has reported nothing for Grafana %s yet", fault.List(sets.List(missing)))
	}
	return verdict, nil
}

func originOf(status *api.SyncStatus) string {
	if status.Source == nil {
		return ""
	}
	return ", from " + status.Source.Name
}

// isHashed reports whether an object's name stands for its content.
func isHashed(o source.Object) bool { return source.Family(o.Name) != o.Name }

// isRecorded reports whether a choice shows that the operator has picked this object, as it was last applied.
func isRecorded(o source.Object, choice api.Choice) bool {
	return choice.Winner == o.Name && (isHashed(o) || slices.ContainsFunc(choice.Generations, func(g api.Generation) bool {
		return g.UID == o.UID && g.DeclaredAt != nil && g.DeclaredAt.Time.Equal(o.Declared)
	}))
}

// statusWrittenAfter reports whether a resource's status was written after the last write to another object.
// The times in managedFields are in whole seconds, so resourceVersions decide within one second.
func statusWrittenAfter(resource, other metav1.Object) bool {
	lastWrite := func(object metav1.Object, subresource string) (last time.Time) {
		for _, entry := range object.GetManagedFields() {
			if entry.Subresource == subresource && entry.Time != nil && entry.Time.After(last) {
				last = entry.Time.Time
			}
		}
		return last
	}
	version := func(object metav1.Object) uint64 {
		number, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64) // the API server's versions are numbers
		return number
	}
	return cmp.Or(lastWrite(resource, "status").Compare(lastWrite(other, "")), cmp.Compare(version(resource), version(other))) > 0
}
