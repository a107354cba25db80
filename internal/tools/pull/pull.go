// Package pull writes what people have edited in Grafana back into a kustomization's source files. It only reads Grafana.
//
// An edit is merged twice. The first merge is with what the source renders to now, which keeps the changes made in Git
// meanwhile. The second takes the result back past the layers, variables and patches, to what the file alone renders to.
package pull

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/tools/preview"
)

// Options say which edits are pulled, and how.
type Options struct {
	// Owner is "" to take any owner's marks for the manifests' own.
	Owner string
	// Reverted, Version and Verbatim are as in adapter.EditQuery.
	Reverted bool
	Version  int64
	Verbatim bool
	// Overwrite lets Grafana's side win a conflict, and pulls an edit whose base is unknown.
	Overwrite bool
	// Patches prints patches even for a source that could be written.
	Patches bool
	DryRun  bool
}

const workers = 8

type puller struct {
	Options
	cluster     *manifests.Cluster
	session     *adapter.Session
	datasources []render.Datasource
	files       files
}

// Run pulls the edits of these resources, whose kinds must have a Puller. It writes no file until it has read everything.
// declared are all resources that go to this Grafana.
func Run(ctx context.Context, client *grafana.Client, cluster *manifests.Cluster, resources, declared []*manifests.Resource, options Options) (report Report, err error) {
	p := &puller{Options: options, cluster: cluster, files: files{}, session: adapter.NewSession(client, options.Owner, folders.NewTree(client, options.Owner, 0))}
	p.session.Cluster = cluster.View()
	if slices.ContainsFunc(resources, func(r *manifests.Resource) bool { return adapter.HasInputs(r.Model) }) {
		if p.datasources, err = preview.Datasources(ctx, client, declared); err != nil {
			return report, err
		}
	}

	targets := make([]*target, len(resources))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i, r := range resources {
		targets[i] = newTarget(r)
		group.Go(func() error {
			err := p.readEdit(groupCtx, targets[i])
			if fault.Unfit(err) || grafana.StatusCode(err) != 0 {
				targets[i].finish(Failed, err.Error())
			} else if err != nil {
				return fmt.Errorf("%s: %w; nothing was written", r.Label, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return report, err
	}
	// Resources may share a file, so each is merged with what the earlier ones have made of it.
	for _, t := range targets {
		if t.Result == "" {
			if err := p.pull(ctx, t); err != nil {
				t.finish(Failed, err.Error())
			}
		}
	}
	p.files.dropConflicting(targets)
	if report = reportOf(targets, options.DryRun); options.DryRun {
		report.Diffs = p.files.diffs()
		return report, nil
	}
	return report, p.files.write()
}

// A target is one resource on its way through a pull.
type target struct {
	Object
	resource *manifests.Resource
	live     *adapter.Live
	edit     adapter.Edit
}

func newTarget(r *manifests.Resource) *target {
	return &target{resource: r, Object: Object{Identity: manifests.Identity{Kind: r.Kind.Name, Namespace: r.Object.GetNamespace(), Name: r.Object.GetName()}}}
}

func (t *target) finish(result, message string) { t.Result, t.Message = result, message }

// readEdit gives the target an edit, or else its result.
func (p *puller) readEdit(ctx context.Context, t *target) (err error) {
	r := t.resource
	if t.UID = r.UID; r.Model != nil {
		t.UID = r.Model.UID()
	} else if t.UID == "" || r.Kind.Puller.Adjustments(r.Object).Patchable == nil {
		t.finish(Skipped, "it needs a Secret or a ConfigMap that isn't among the manifests")
		return nil
	}
	if t.live, err = r.Kind.Remote.Observe(ctx, p.session, api.InstanceStatus{UID: t.UID}); err != nil {
		return err
	}
	if why := whyNotOurs(t.live, r, p.Owner); why != "" {
		t.finish(Skipped, why)
		return nil
	}
	query := adapter.EditQuery{Live: t.live, Reverted: p.Reverted, Version: p.Version, Verbatim: p.Verbatim}
	if r.Model != nil {
		query.Digest = r.Model.Digest()
		if query.Rendered, err = r.Model.Preview(p.datasources, adapter.BindingIn(t.live.Mark)); err != nil {
			return err
		}
	}
	t.edit, err = r.Kind.Puller.ReadEdit(ctx, p.session, query)
	if t.Version, t.Notes = t.edit.Version, t.edit.Notes; t.live.Mark != nil && t.live.Mark.Digest != "" && t.live.Mark.Folder != t.live.FolderUID {
		t.Notes = append(t.Notes, "it was moved to another folder; to keep it there, change the folder in its spec")
	}
	switch {
	case err != nil:
	case t.edit.Refusal != "":
		t.finish(Failed, t.edit.Refusal)
	case jsontree.Equal(t.edit.Base, t.edit.Edited):
		t.finish(unchanged, "")
	case r.Model == nil:
		t.Patches = jsontree.Patch(t.edit.Base, t.edit.Edited)
		t.finish(Unwritable, "its content isn't among the manifests, so these are for the version that Hashboard saved; add them to the end of spec.patches, once")
	}
	return err
}

// whyNotOurs returns "" if the object in Grafana may have been written from the resource's source.
func whyNotOurs(live *adapter.Live, r *manifests.Resource, owner string) string {
	switch {
	case live == nil:
		return "it isn't in this Grafana; if it has been applied, give its namespace with -n"
	case live.Provisioned:
		return "it is provisioned from a file, or managed by Git Sync, Terraform or kubectl"
	case live.Mark == nil:
		return ""
	case owner != "" && live.Mark.Owner != owner:
		return "it is held by another owner, " + live.Mark.Owner + "; if that is this Grafana resource, give its namespace with -n"
	case live.Mark.Resource != "" && live.Mark.Resource != r.Key():
		return "it is held by " + live.Mark.Resource + "; if that is this resource, give its namespace with -n"
	}
	return ""
}
