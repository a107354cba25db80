// Package export turns a live Grafana's dashboards and alerting into a kustomization that adopts them. It only reads Grafana.
package export

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/grafana/grafana-openapi-client-go/models"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/dashboard"
)

// These are the results for an object.
const (
	Exported = "exported"
	// Skipped means that the object is already declared somewhere else, or is Grafana's own.
	Skipped = "skipped"
	Failed  = "failed"
)

// Object is one thing in Grafana that a resource can declare.
type Object struct {
	Kind string `json:"kind"`
	// UID is the name of a contact point, timing or template, and folderUID/name for a rule group.
	UID    string `json:"uid"`
	Title  string `json:"title"`
	Result string `json:"result"`
	// File is the path of the object's content or, if it has no such file, of its manifest, relative to the output folder.
	File    string `json:"file,omitempty"`
	Message string `json:"message,omitempty"`
	// Secret is set for a contact point or a datasource that needs one.
	Secret *Secret `json:"secret,omitempty"`
}

// Secret is a Secret that the user has to create.
type Secret struct {
	Name string   `json:"name"`
	Keys []string `json:"keys"`
}

// needing returns the object with a Secret to create, unless that has no keys.
func (o Object) needing(secret Secret) Object {
	if len(secret.Keys) > 0 {
		o.Secret, o.Message = &secret, fmt.Sprintf("create the Secret %s with the keys %s", secret.Name, strings.Join(secret.Keys, ", "))
	}
	return o
}

type Report struct {
	Objects []Object `json:"objects"`
}

// Count returns how many objects have this result.
func (r Report) Count(result string) int {
	return len(slices.DeleteFunc(slices.Clone(r.Objects), func(o Object) bool { return o.Result != result }))
}

func (r Report) String() string {
	var out strings.Builder
	for _, o := range r.Objects {
		if o.Message != "" {
			fmt.Fprintf(&out, "%s %s %q (uid %s): %s\n", o.Result, o.Kind, o.Title, o.UID, o.Message)
		}
	}
	return fmt.Sprintf("%sexported: %d, skipped: %d, failed: %d\n", &out, r.Count(Exported), r.Count(Skipped), r.Count(Failed))
}

// Options say what is exported, which Grafanas the resources select, and how progress is reported.
type Options struct {
	InstanceSelector *metav1.LabelSelector
	// Alerting adds rule groups, contact points, the policy tree, mute timings and templates.
	Alerting bool
	// Datasources adds the datasources, and Permissions those of each dashboard and folder.
	Datasources, Permissions bool
	// Progress is called after each dashboard, one call at a time.
	Progress func(done, total int)
}

const workers = 8

type exporter struct {
	session     *adapter.Session
	syncSpec    api.SyncSpec
	permissions bool

	report  Report
	bundle  bundle
	folders map[string]exportedFolder
	// panels has, for each library panel that was read, the reason why it cannot be used, or nil.
	panels map[string]error
}

// Run reads everything, and then writes to dir, which must be empty or not exist. If it fails, it leaves nothing there.
func Run(ctx context.Context, client *grafana.Client, dir string, options Options) (Report, error) {
	if err := requireEmpty(dir); err != nil {
		return Report{}, err
	}
	hits, err := client.SearchDashboards(ctx)
	if err != nil {
		return Report{}, fmt.Errorf("listing dashboards: %w", err)
	}
	// A dashboard that is saved during the listing can be on two pages.
	slices.SortFunc(hits, func(a, b *models.Hit) int { return cmp.Compare(a.UID, b.UID) })
	hits = slices.CompactFunc(hits, func(a, b *models.Hit) bool { return a.UID == b.UID })

	e := &exporter{
		session:  adapter.NewSession(client, "", folders.NewTree(client, "", 0)),
		syncSpec: api.SyncSpec{Adopt: true, InstanceSelector: options.InstanceSelector},
		report:   Report{Objects: []Object{}}, bundle: bundle{files: map[string][]byte{}},
		folders: map[string]exportedFolder{}, panels: map[string]error{}, permissions: options.Permissions,
	}
	if err = e.addDashboards(ctx, hits, options.Progress); err == nil && options.Alerting {
		err = e.addAlerting(ctx)
	}
	if err == nil && options.Datasources {
		err = e.addDatasources(ctx)
	}
	if err != nil {
		return Report{}, fmt.Errorf("%w; nothing was written", err)
	}

	slices.SortFunc(e.report.Objects, func(a, b Object) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.UID, b.UID)) })
	if e.report.Count(Exported) == 0 {
		return e.report, nil
	}
	return e.report, e.bundle.write(dir)
}

// addDashboards reads the dashboards in parallel, and adds them one at a time with their folders and library panels.
func (e *exporter) addDashboards(ctx context.Context, hits []*models.Hit, progress func(done, total int)) (failure error) {
	type observed struct {
		hit  *models.Hit
		live *adapter.Live
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	read := make(chan observed)
	go func() {
		var readers errgroup.Group
		readers.SetLimit(workers)
		for _, hit := range hits {
			readers.Go(func() error {
				live, err := dashboard.Kind.Remote.Observe(ctx, e.session, api.InstanceStatus{UID: hit.UID})
				read <- observed{hit, live, err}
				return nil
			})
		}
	}()
	// Every result is received even after a failure, so that no reader stays blocked.
	for done := range hits {
		next := <-read
		switch {
		case failure != nil:
			continue
		case next.err == nil:
			next.err = e.addDashboard(ctx, next.hit, next.live)
		case fault.Reason(next.err) == api.ReasonUnsupported:
			e.note(Object{Kind: dashboard.Kind.Name, UID: next.hit.UID, Title: next.hit.Title}, Failed, next.err.Error())
			next.err = nil
		}
		if next.err == nil {
			progress(done+1, len(hits))
		} else {
			failure = fmt.Errorf("dashboard %s: %w", next.hit.UID, next.err)
			cancel()
		}
	}
	return failure
}

func (e *exporter) note(object Object, result, message string) {
	object.Result, object.Message = result, message
	e.report.Objects = append(e.report.Objects, object)
}

func joinMessages(messages ...string) string {
	return strings.Join(slices.DeleteFunc(messages, func(message string) bool { return message == "" }), "; ")
}
