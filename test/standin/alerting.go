package standin

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"net/http"
	"time"

	prometheus "github.com/prometheus/common/model"
)

// Provenance says how an alerting object was last written. Any but ProvenanceNone locks it in the browser.
const (
	ProvenanceNone = ""
	ProvenanceAPI  = "api"
	ProvenanceFile = "file"
)

// writer is whoever changes an alerting object.
type writer struct {
	provenance string
	// browser means a person, who can change nothing that is provisioned.
	browser bool
	// readHash is the hash that the notifications had when the request arrived. Only requests have one.
	readHash string
}

var (
	browser          = writer{browser: true}
	provisioningFile = writer{provenance: ProvenanceFile}

	errProvisioned = badRequest("a provisioned object cannot be changed in the browser")
)

// writer returns the author of a request to the provisioning routes. The header counts whatever its value.
func (c *call) writer() writer {
	w := writer{provenance: ProvenanceAPI, readHash: c.readHashes[c.user.org]}
	if len(c.Header.Values("X-Disable-Provenance")) > 0 {
		w.provenance = ProvenanceNone
	}
	return w
}

// owns reports whether the writer may change an object without taking it from another provenance.
func (w writer) owns(stored string) bool { return stored == ProvenanceNone || stored == w.provenance }

// Duration is a Prometheus duration. Decoding prints it anew, so 90s becomes 1m30s.
type Duration string

const zeroDuration Duration = "0s"

// UnmarshalJSON refuses an empty string and a fraction, as Grafana does.
func (d *Duration) UnmarshalJSON(raw []byte) error {
	var parsed prometheus.Duration
	if err := parsed.UnmarshalJSON(raw); err != nil {
		return err
	}
	*d = Duration(parsed.String())
	return nil
}

// value is 0 for an absent duration.
func (d Duration) value() time.Duration {
	parsed, _ := prometheus.ParseDuration(string(d))
	return time.Duration(parsed)
}

// viaJSON returns the value as Grafana would decode it. The result shares no memory with it.
func viaJSON[T any](value T) (T, error) {
	var copied T
	raw, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(raw, &copied)
	}
	if err != nil {
		return copied, badRequest(err.Error())
	}
	return copied, nil
}

// deepCopy is viaJSON for what is already stored.
func deepCopy[T any](value T) T {
	copied, err := viaJSON(value)
	if err != nil {
		panic(fmt.Sprintf("standin: %v", err))
	}
	return copied
}

func fingerprint(values ...any) string {
	sum := fnv.New64()
	_, _ = sum.Write(mustEncode(values))
	return fmt.Sprintf("%016x", sum.Sum64())
}

func coded(code int, messageID, message string) *Error {
	return &Error{Code: code, MessageID: messageID, Message: message}
}

// conflictIf returns a 409 with a message id, or the plain 500 of a release that has none for the refusal.
func conflictIf(known bool, messageID, message string) *Error {
	if known {
		return coded(http.StatusConflict, messageID, message)
	}
	return httpError(http.StatusInternalServerError, message)
}

var noContent = reply{code: http.StatusNoContent}

func accepted(value any) reply { return reply{code: http.StatusAccepted, value: value} }
