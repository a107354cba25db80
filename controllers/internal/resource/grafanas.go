package resource

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/selection"
	"hashboard.dev/hashboard/internal/source"
)

// selectGrafanas returns the Grafanas that a resource selects and, if it has parents, that one of those selects too.
func (r *Reconciler) selectGrafanas(ctx context.Context, resource api.Resource) (selection.Grafanas, error) {
	selected, err := r.Cluster.SelectGrafanas(ctx, resource)
	if err != nil || r.Kind.Parents == nil {
		return selected, err
	}
	parents, noParent := r.Kind.Parents(resource, r.Others)
	var ofParents []string
	for _, parent := range parents {
		theirs, err := r.Cluster.SelectGrafanas(ctx, parent)
		if err != nil {
			return selected, err
		}
		ofParents = append(ofParents, theirs.Names...)
	}
	return selected.Within(ofParents, resource.GetNamespace(), noParent), nil
}

// slowAnswerWait is how long the other Grafanas may take once one has answered that it holds nothing.
const slowAnswerWait = time.Second

// selectedGrafanas implements desired.Grafanas. This is the only case in which a
// reconcile sends requests to Grafana: the status has no record of the generations' order.
type selectedGrafanas struct {
	pool     *instance.Pool
	remote   adapter.Remote
	resource types.NamespacedName
	selected *selection.Grafanas
}

func (g selectedGrafanas) Ready() error {
	_, err := g.ready()
	return err
}

// ready returns the instances that can be asked, or why there is none.
func (g selectedGrafanas) ready() (ready []*instance.Instance, err error) {
	for _, name := range g.selected.Names {
		switch i := g.pool.Get(name); {
		case i == nil || i.State().Epoch == 0:
			err = cmp.Or(err, fault.New(api.ReasonProgressing, "waiting for Grafana %s", name))
		case i.State().Err != nil:
			err = fmt.Errorf("Grafana %s: %w", name, i.State().Err) //nolint:staticcheck // the kind's name
		default:
			ready = append(ready, i)
		}
	}
	if len(ready) > 0 {
		return ready, nil
	}
	return nil, cmp.Or(g.selected.Err, err)
}

// Holding asks all instances at once, and returns the first generation that one of them names. It fails only if none answers.
func (g selectedGrafanas) Holding(ctx context.Context, uids []string) (source.Saved, error) {
	type answer struct {
		held source.Saved
		err  error
	}
	instances, failure := g.ready()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers := make(chan answer, len(instances))
	for _, i := range instances {
		go func() {
			held, err := g.ask(ctx, i, uids)
			answers <- answer{held, err}
		}()
	}

	answered := false
	for range instances {
		switch a := <-answers; {
		case a.err != nil:
			failure = a.err
		case a.held.Name != "":
			return a.held, nil
		case !answered:
			answered = true
			defer time.AfterFunc(slowAnswerWait, cancel).Stop()
		}
	}
	if answered {
		return source.Saved{}, nil
	}
	return source.Saved{}, failure
}

func (g selectedGrafanas) ask(ctx context.Context, i *instance.Instance, uids []string) (source.Saved, error) {
	for _, uid := range uids {
		live, err := g.remote.Observe(ctx, i.Session, api.InstanceStatus{UID: uid})
		if err != nil {
			return source.Saved{}, err
		}
		if live != nil && live.Mark != nil && live.Mark.Owner == i.Owner() {
			return source.Saved{Name: live.Mark.Source, UID: live.Mark.SourceUID, ByAnother: live.Mark.Resource != g.resource.String()}, nil
		}
	}
	return source.Saved{}, nil
}
