package grafana

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/workload"
)

// state is what one reconcile of a Grafana leaves for the next. Losing it only restarts a wait or repeats a request.
type state struct {
	uid types.UID
	// writtenVersion is the resourceVersion that the last status write gave the Grafana.
	writtenVersion uint64
	syncNow        kube.SyncNow
	// plugins has the plugins that resources ask for, and since when.
	plugins workload.PluginRequests
	// unused has the optional objects that are not wanted and don't exist. If the cluster lacks the kind, each attempt to read one repeats API discovery.
	unused map[objectID]bool
	// tokens is used only with client.useKubeAuth.
	tokens *tokenSource
	// refusedWrites is keyed by the description that write was given.
	refusedWrites map[string]refusedWrite
	// connection is nil until the first reconcile has configured the pool.
	connection *connection
	// cleanupFailures says why older generations of config layers are still there.
	cleanupFailures []string
}

func (r *Reconciler) stateOf(g *api.Grafana) *state {
	name := client.ObjectKeyFromObject(g)
	if known, ok := r.states.Load(name); ok && known.(*state).uid == g.UID {
		return known.(*state)
	}
	fresh := &state{uid: g.UID, unused: map[objectID]bool{}, tokens: r.newTokenSource(g), refusedWrites: map[string]refusedWrite{}}
	r.states.Store(name, fresh)
	return fresh
}

type refusedWrite struct {
	request [sha256.Size]byte
	at      time.Time
	err     error
}

// write calls send, unless the same request was refused within the poll interval. A refusal by the API server gets the
// reason Rejected. An unexpected failure may be over by the next try, so it is not remembered. what names the write in messages.
func (r *Reconciler) write(s *scope, what string, request any, send func() error) error {
	encoded, err := json.Marshal(request)
	if err != nil {
		return err
	}
	digest := sha256.Sum256(encoded)
	if last := s.state.refusedWrites[what]; last.request == digest && s.now.Sub(last.at) < r.pollInterval() {
		return last.err
	}
	delete(s.state.refusedWrites, what)

	switch err = send(); {
	case err == nil:
		return nil
	case refusedByKubernetes(err):
		err = fault.New(api.ReasonRejected, "Kubernetes refuses %s: %w", what, fault.Stable(err))
	case fault.Unexpected(err):
		return fmt.Errorf("writing %s: %w", what, err)
	}
	s.state.refusedWrites[what] = refusedWrite{digest, s.now, err}
	return err
}

func refusedByKubernetes(err error) bool {
	// The API server answers with a plain 500 to a field that the schema of an HTTPRoute or a Route lacks.
	unknownField := apierrors.IsInternalError(err) && strings.Contains(err.Error(), "failed to create typed patch object")
	return unknownField || apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}
