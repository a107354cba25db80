package pull

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/changes"
	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/render"
)

// A revision is the change to one source.
type revision struct {
	*pipeline
	*target
	source adapter.Source
	// alone is what the source renders to by itself, and current what it does with the adjustments.
	alone, current map[string]any
}

// pull gives a target with an edit its result, and keeps the new text of its file.
func (p *puller) pull(ctx context.Context, t *target) error {
	main, from, err := p.cluster.ReadInput(ctx, t.resource, t.resource.Inputs.Main)
	if err != nil {
		return err
	}
	at, unwritable := p.files.locate(t.resource, main, from)
	if t.resource.IsProgram(main) {
		if main, err = p.cluster.Evaluate(ctx, t.resource); err != nil {
			return err
		}
	}
	if p.Patches {
		unwritable = "--patches is set"
	} else if unwritable == "" {
		t.File = at.path
		if main.Bytes, err = at.read(); err != nil {
			return err
		}
	}
	r := revision{target: t, source: adapter.Source{Datasources: p.datasources}}
	if r.pipeline, err = p.pipelineOf(ctx, t, main); err != nil {
		return err
	}
	if r.current, err = r.renderAll(main.Bytes); err != nil {
		return err
	}
	wanted := r.mergeEdit(p.Overwrite)
	if t.Result != "" {
		return nil
	}
	if r.source.Document, err = render.ParseValues(render.Document{Origin: main.Origin, Bytes: main.Bytes, Secret: main.Secret}); err != nil {
		return err
	}
	if r.alone, err = r.renderAlone(main.Bytes); unwritable != "" {
		return r.offerPatches(wanted, unwritable) // without alone, the patches have datasources in place of inputs
	} else if err != nil {
		return err
	}

	document, err := r.revise(wanted)
	if err != nil || t.Result != Pulled {
		return err
	}
	if err := at.write(document); err != nil {
		t.File = ""
		return r.offerPatches(wanted, fmt.Sprintf("%s: %v", at.path, err))
	}
	r.Notes = append(r.Notes, r.copiedValues(document)...)
	return nil
}

// mergeEdit returns what the source should render to. It gives the target a result if there is nothing to write.
func (r revision) mergeEdit(overwrite bool) map[string]any {
	var conflicts []string
	wanted := jsontree.Merge(r.edit.Base, r.current, r.edit.Edited, func(c jsontree.Conflict) any {
		conflicts = append(conflicts, r.describe(c.Path))
		return c.Theirs
	})
	wanted, acrossRows := r.resolveAcrossRows(wanted)
	for _, at := range acrossRows {
		if place := r.describe(at); !slices.Contains(conflicts, place) {
			conflicts = append(conflicts, place)
		}
	}
	switch {
	case jsontree.Equal(wanted, r.current):
		r.finish(unchanged, "")
	case overwrite:
		for _, place := range conflicts {
			r.Notes = append(r.Notes, "Grafana's side replaces the source's in "+place)
		}
	case len(conflicts) > 0:
		r.Conflicts = conflicts
		r.finish(Conflict, "the source and Grafana have both changed these; make them agree, or take Grafana's side with --overwrite")
	case r.edit.Unsure != "":
		r.Changes = r.changesTo(wanted)
		r.finish(Conflict, r.edit.Unsure+", so these may undo changes made in Git; if they are all edits, pull with --overwrite")
	}
	return wanted
}

// revise returns the source's new document, and gives the target its result.
func (r revision) revise(wanted map[string]any) (map[string]any, error) {
	document, attempt, reached, err := r.attempt(wanted)
	if err == nil && !jsontree.Equal(reached, wanted) {
		// An edit that an adjustment overrides would change the file and not Grafana, so it is taken out again.
		document, _, reached, err = r.attempt(reached)
	}
	if err != nil {
		return nil, fmt.Errorf("with the edit the source would no longer render: %w", err)
	}
	setterOf := r.setters(attempt)
	if extra := beyondTheEdit(r.current, reached, wanted); len(extra) > 0 {
		return nil, fmt.Errorf("with the edit %s would also change %s, as happens to a patch that names a panel by its position; correct that, and pull again",
			cmp.Or(setterOf(extra[0]), "rendering"), r.describe(extra[0]))
	}
	if r.leaksSecret(document) {
		return nil, errCopiedSecret
	}
	for _, at := range jsontree.Differences(reached, wanted) {
		r.Omitted = append(r.Omitted, Omission{Place: r.describe(at), SetBy: setterOf(at)})
	}
	if r.Changes = r.changesTo(reached); jsontree.Equal(reached, r.current) {
		r.finish(Overridden, "")
	} else {
		r.finish(Pulled, "")
	}
	return document, nil
}

// attempt changes the source so that it should render to wanted. reached is what it does render to.
func (r revision) attempt(wanted map[string]any) (document map[string]any, content []byte, reached map[string]any, err error) {
	// A conflict here is a value that an adjustment sets. The source keeps its own, unless the edit removes it.
	alone := jsontree.Merge(r.current, r.alone, wanted, func(c jsontree.Conflict) any {
		if c.Theirs == jsontree.Absent {
			return c.Theirs
		}
		return c.Ours
	})
	document = r.resource.Kind.Puller.Revise(r.resource.Object, r.source, r.alone, alone)
	if content, err = render.Canonical(document); err == nil {
		reached, err = r.renderAll(content)
	}
	return document, content, reached, err
}

// beyondTheEdit returns the places at which reached has changed in a way that wanted has not.
func beyondTheEdit(current, reached, wanted map[string]any) []jsontree.Path {
	return jsontree.Differences(jsontree.Merge(current, wanted, reached, jsontree.TakeTheirs), wanted)
}

func (r revision) offerPatches(wanted map[string]any, unwritable string) error {
	r.Changes, r.Omitted = r.changesTo(wanted), nil
	if r.Patchable == nil {
		r.finish(Unwritable, unwritable+"; make these changes where it comes from")
		return nil
	}
	patches := jsontree.Patch(r.Patchable(r.source, r.alone, r.current), r.Patchable(r.source, r.alone, wanted))
	if slices.ContainsFunc(patches, func(operation jsontree.Operation) bool {
		return operation.Value != nil && r.leaksSecret(*operation.Value)
	}) {
		return errCopiedSecret
	}
	r.Patches = patches
	r.finish(Unwritable, unwritable+"; add these to the end of spec.patches")
	return nil
}

// changesTo lists nothing for content from a Secret, as the old values would be in the list.
func (r revision) changesTo(tree map[string]any) []changes.Change {
	if r.resource.MadeFromSecret() {
		return nil
	}
	return listChanges(r.current, tree)
}
