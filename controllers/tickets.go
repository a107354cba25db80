package controllers

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/instance"
)

// A queued job keeps its whole pass alive. So in a long queue, as after a wipe, a place
// holds a ticket, and the job is made by another pass once the ticket's turn has come.
const (
	jobsPerWorker = 32
	ticketWait    = time.Second
)

func (r *resourceReconciler) ticket(name types.NamespacedName, m *memory, v *visit, e errand) instance.Job {
	return func(ctx context.Context, down error) error {
		turn := make(chan instance.Job, 1)
		m.mu.Lock()
		current := v.asked == e
		if current {
			v.turn = turn
		}
		m.mu.Unlock()
		if !current {
			return converge.ErrCancelled
		}

		r.ring(name, priorityEdit)
		select {
		case job, made := <-turn:
			if !made {
				return converge.ErrCancelled
			}
			return job(ctx, down)
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(ticketWait):
		}
		// The passes are held up. The place gives way, and queues again.
		m.mu.Lock()
		if v.asked == e {
			v.cancel()
		}
		m.mu.Unlock()
		r.ring(name, priorityNew)
		return converge.ErrCancelled
	}
}

// endTurn lets a waiting ticket go on. It needs the memory's lock held.
func (v *visit) endTurn() {
	if v.turn != nil {
		close(v.turn)
		v.turn = nil
	}
}
