package desired

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/source"
)

// quietEvaluation is how long an evaluation may take before the status says that it is under way.
const quietEvaluation = 250 * time.Millisecond

// currentOfSource returns the revision of content that is not a download, and so may be a program.
func (x *load) currentOfSource(ctx context.Context, in Inputs) (_ *Revision, undecided bool, _ error) {
	if x.state.FreshDownload {
		x.state.FreshDownload = false
		if r := x.state.rendering.Load(); r == nil || r.job.key != "" {
			x.state.refreshes++
			x.state.followTags = true
		}
	}
	if !x.state.followTags {
		x.pinArtifacts(in)
	}
	revision, err := x.render(ctx, in)
	if !errors.Is(err, errEvaluating) {
		x.state.followTags = x.state.followTags && x.awaited.key != ""
		return revision, false, err
	}
	if x.onlyRestarted(in) {
		return nil, true, err
	}
	until := x.awaited.started.Add(quietEvaluation)
	if undecided = x.Now.Before(until); undecided {
		x.next.NoLaterThan(until)
	}
	return nil, undecided, err
}

// pinArtifacts gives each artifact the manifest that the status has for it, so that neither a restart nor an edit follows a tag that has moved.
func (x *load) pinArtifacts(in Inputs) {
	for _, from := range x.Resource.GetSyncStatus().Layers {
		// The field doesn't count, because an edit may move a library within the list.
		for i, library := range in.Imports {
			if library.Status.Kind == from.Kind && library.Status.Name == from.Name {
				in.Imports[i].Status.Revision = from.Revision
			}
		}
	}
}

// onlyRestarted reports that this process has yet to render the resource, and that the status may well
// be right already. The status is then left as it is, and the evaluation lets those of edits go first.
func (x *load) onlyRestarted(in Inputs) bool {
	status := x.Resource.GetSyncStatus()
	if x.state.rendering.Load() != nil || x.state.firstProgram != x.fingerprint(in) || status.ObservedGeneration != x.Resource.GetGeneration() {
		return false
	}
	return isStalled(x.Resource) ||
		isReadyForSpec(x.Resource) && status.Source != nil && status.Source.Name == in.Main.Status.Name && slices.Equal(status.Layers, layerStatuses(in))
}

// evaluate returns the output of the work for some inputs without waiting for it, and completes r with where it came from.
func (x *load) evaluate(r *rendering, in Inputs, w work) (source.Content, error) {
	r.job, x.state.firstProgram = x.jobFor(in), cmp.Or(x.state.firstProgram, r.fingerprint)
	queued := r.job
	queued.queue.afterRestart = x.onlyRestarted(in)
	done, pending := x.resultOf(x.state, queued, w, nil)
	if done == nil {
		x.awaited = pending
		x.next.NoLaterThan(pending.retryAt)
		return source.Content{}, pending.err
	}
	r.imports = done.imports
	return done.output, done.err
}

// evaluate is load.evaluate for a task.
func (m LazyModel) evaluate(j job, w work) (source.Content, error) {
	done, pending := m.loader.resultOf(m.state, j, w, &m)
	if done == nil {
		return source.Content{}, pending.err
	}
	return done.output, done.err
}

func (m LazyModel) evaluateJsonnet() (source.Content, error) {
	return m.evaluate(m.revision.job, m.loader.jsonnetWork(m.declaration, m.revision.inputs))
}

// evaluateScript is the adapter.Evaluator of a task.
func (m LazyModel) evaluateScript(_ context.Context, script adapter.Script) ([]byte, error) {
	j := m.revision.job
	j.queue.perGrafana = true
	output, err := m.evaluate(j, m.loader.scriptWork(script))
	return output.Bytes, err
}

// renderInBackground is Reader.Render for a reconcile. It fails with errEvaluating instead of waiting for a program or a script.
func (x *load) renderInBackground(ctx context.Context, r *rendering, in Inputs) (model adapter.Model, key string, err error) {
	model, key, err = x.renderWith(ctx, x.Declaration, in, func() (source.Content, error) { return x.evaluate(r, in, x.jsonnetWork(x.Declaration, in)) })
	if scripted, ok := model.(adapter.Scripted); ok && err == nil {
		err = scripted.CheckScripts(ctx, func(_ context.Context, script adapter.Script) ([]byte, error) {
			output, err := x.evaluate(r, in, x.scriptWork(script))
			return output.Bytes, err
		})
	}
	return model, key, err
}
