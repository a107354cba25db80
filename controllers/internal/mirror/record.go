package mirror

import (
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// recordAnnotation, on a mirror, holds a record as JSON.
const recordAnnotation = "hashboard.dev/original"

// record describes the original that a mirror was last written from.
type record struct {
	UID        types.UID `json:"uid"`
	Generation int64     `json:"generation"`
	// CRD is the uid of the original's CustomResourceDefinition. It is empty if the operator may not read that.
	CRD types.UID `json:"crd,omitempty"`
	// LastResync is grafana-operator's last reconcile before Hashboard took the original over.
	LastResync string `json:"lastResync,omitempty"`
}

// recordOf returns the zero record if there is no mirror, or if its annotation can't be read.
func recordOf(mirror client.Object) (stored record) {
	if mirror != nil {
		_ = json.Unmarshal([]byte(mirror.GetAnnotations()[recordAnnotation]), &stored)
	}
	return stored
}

func (r record) String() string {
	encoded, _ := json.Marshal(r) // it has only text and numbers
	return string(encoded)
}

// lastResync is written by every reconcile of grafana-operator's, and never by Hashboard.
func lastResync(original *unstructured.Unstructured) string {
	return textAt(original, "status", "lastResync")
}

// oldResyncPeriod is grafana-operator's default.
const oldResyncPeriod = 10 * time.Minute

// servedByOldOperatorUntil returns how long grafana-operator is taken to serve an original: until it has missed two
// resyncs. It returns the zero time if grafana-operator has not reconciled the original since the take-over.
func servedByOldOperatorUntil(original *unstructured.Unstructured, stored record) time.Time {
	at, err := time.Parse(time.RFC3339, lastResync(original))
	if err != nil || lastResync(original) == stored.LastResync {
		return time.Time{}
	}
	period, err := time.ParseDuration(textAt(original, "spec", "resyncPeriod"))
	if err != nil || period <= 0 {
		period = oldResyncPeriod
	}
	return at.Add(2 * period)
}
