package controllers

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
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/workload"
)

// grafanaMemory is what passes hand on. Losing it only restarts a wait or repeats a request.
type grafanaMemory struct {
	uid    types.UID
	demand workload.Demand
	// written is the resourceVersion that the last status write gave the Grafana.
	written uint64
	// noRoute spares a cluster without the Gateway API a discovery on every pass.
	noRoute     bool
	refusals    map[string]refusedWrite
	syncRequest syncRequest
	// connection is nil until the first pass has configured the pool.
	connection *connection
	// notSuperseded says why older generations of config layers are still there.
	notSuperseded []string
}

type refusedWrite struct {
	request [sha256.Size]byte
	at      time.Time
	err     error
}

func (r *grafanaReconciler) memoryOf(g *api.Grafana) *grafanaMemory {
	if known, ok := r.memories.Load(client.ObjectKeyFromObject(g)); ok && known.(*grafanaMemory).uid == g.UID {
		return known.(*grafanaMemory)
	}
	memory := &grafanaMemory{uid: g.UID, refusals: map[string]refusedWrite{}}
	r.memories.Store(client.ObjectKeyFromObject(g), memory)
	return memory
}

// attempt makes a write, unless the same request was refused within the poll interval.
// The API server's refusals are Rejected. Its other failures may pass, and are not remembered.
func (p *grafanaPass) attempt(what string, request any, write func() error) error {
	encoded, err := json.Marshal(request)
	if err != nil {
		return err
	}
	digest := sha256.Sum256(encoded)
	if last := p.memory.refusals[what]; last.request == digest && p.now.Sub(last.at) < p.pollInterval() {
		return last.err
	}
	delete(p.memory.refusals, what)

	switch err = write(); {
	case err == nil:
		return nil
	case refusedByKubernetes(err):
		err = fault.New(api.ReasonRejected, "Kubernetes refuses %s: %w", what, fault.Stable(err))
	case fault.Unexpected(err):
		return fmt.Errorf("writing %s: %w", what, err)
	}
	p.memory.refusals[what] = refusedWrite{digest, p.now, err}
	return err
}

func refusedByKubernetes(err error) bool {
	// A field that an HTTPRoute's schema lacks is answered with a plain 500.
	unknownField := apierrors.IsInternalError(err) && strings.Contains(err.Error(), "failed to create typed patch object")
	return unknownField || apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}
