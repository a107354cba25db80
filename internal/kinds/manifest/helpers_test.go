package manifest_test

import (
	"context"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/test/standin"
)

// world syncs resources to a stand-in with the operator's code, one call at a time.
type world struct {
	*WithT
	ctx     context.Context
	server  *standin.Server
	org     *standin.Org
	session *adapter.Session
	grafana api.Grafana
	// secret is the value of every key that a resource refers to.
	secret    string
	resources []api.Resource

	adapter.Cluster
}

func newWorld(t *testing.T, options standin.Options) *world {
	w := &world{WithT: NewWithT(t), ctx: t.Context(), server: standin.Start(options)}
	t.Cleanup(w.server.Close)
	client, err := grafana.New(grafana.Config{URL: w.server.URL(), User: standin.AdminUser, Password: standin.AdminPassword}, &grafana.LoginLimiter{})
	w.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(client.Close)
	w.org, w.grafana.ObjectMeta = w.server.Org(1), metav1.ObjectMeta{Namespace: "team", Name: "main", UID: "grafana-uid"}
	w.grafana.Spec.AllowedAPIGroups = []string{"*"}
	w.session = adapter.NewSession(client, "team/main", folders.NewTree(client, "team/main", 0))
	w.session.Cluster, w.session.GrafanaResource = w, func() (*api.Grafana, error) { return &w.grafana, nil }
	return w
}

func (w *world) Resources(kind string) []api.Resource {
	return slices.DeleteFunc(slices.Clone(w.resources), func(r api.Resource) bool { return kinds.Of(r).Name != kind })
}

// peers has every holder keep its object.
type peers struct{}

func (peers) Rivals(context.Context, *adapter.Session, string) ([]converge.Rival, error) {
	return nil, nil
}
func (peers) Holder(context.Context, *adapter.Session, string, string) (converge.HolderState, error) {
	return converge.HolderWants, nil
}
func (peers) Verdicts(context.Context, string) applier.Verdicts { return nil }
func (peers) IsLocal(*adapter.Session, string) bool             { return false }

// declare adds a resource in the namespace team, or replaces its spec.
func (w *world) declare(kind, name, spec string) api.Resource {
	r := kinds.All[slices.IndexFunc(kinds.All, func(k adapter.Kind) bool { return k.Name == kind })].New()
	w.Expect(yaml.UnmarshalStrict([]byte("{metadata: {namespace: team, name: "+name+"}, spec: {"+spec+"}}"), r)).To(Succeed())
	if i := slices.IndexFunc(w.resources, func(old api.Resource) bool { return old.GetName() == name }); i >= 0 {
		*r.GetSyncStatus(), w.resources[i] = *w.resources[i].GetSyncStatus(), r
	} else {
		w.resources = append(w.resources, r)
	}
	return r
}

func (w *world) manifest(name, spec string) api.Resource {
	return w.declare("GrafanaManifest", name, spec)
}

func (w *world) render(r api.Resource) (adapter.Rendered, error) {
	d := kinds.Of(r).Declare(r)
	var content source.Content
	if d.Inline != nil {
		content.Bytes, _ = d.Inline.Bytes()
	}
	var values []source.Content
	for _, ref := range d.Layers {
		values = append(values, source.Content{Field: ref.Field, Bytes: []byte(w.secret), Secret: ref.Kind == source.Secret, Salt: "salt"})
	}
	model, err := d.Render(content, values)
	if scripted, ok := model.(adapter.Scripted); ok {
		err = scripted.CheckScripts(w.ctx, adapter.EvaluateNow)
	}
	return model, err
}

func (w *world) request(r api.Resource, uid string) converge.Request {
	kind, record := kinds.Of(r), api.InstanceStatus{Name: "team/main", UID: uid}
	if records := r.GetSyncStatus().Instances; len(records) > 0 {
		record = records[0]
	}
	return converge.Request{Remote: kind.Remote, Peers: peers{}, OtherHolders: kind.OtherHolders(kinds.All), Resource: "team/" + r.GetName(), Record: record}
}

// sync returns the reason and the message, and keeps the record in the resource's status.
func (w *world) sync(r api.Resource) string {
	model, err := w.render(r)
	if err != nil {
		return fault.Reason(err) + " " + err.Error()
	}
	want := converge.Want{
		Digest: model.Digest(), Model: func(context.Context) (adapter.Model, error) { return model, nil },
		Folder: kinds.Of(r).Declare(r).Folder, Adopt: r.GetSyncSpec().Adopt, DriftPolicy: r.GetSyncSpec().DriftPolicy,
	}
	if sealed, ok := model.(adapter.Sealed); ok {
		want.Seal = sealed.Seal()
	}
	if bindable, ok := model.(adapter.Bindable); ok {
		want.Binder = bindable.Binder()
	}
	record := converge.Sync(w.ctx, w.session, w.request(r, model.UID()), want).Record
	r.GetSyncStatus().Instances = []api.InstanceStatus{record}
	return record.Reason + " " + record.Message
}

const synced = "Synced "

// remove returns the Event's reason and note. A folder takes more than one attempt.
func (w *world) remove(r api.Resource, policy api.DeletionPolicy) string {
	var result converge.Result
	w.Eventually(func() error {
		result = converge.Remove(w.ctx, w.session, w.request(r, ""), converge.Removal{Policy: policy})
		return result.Err
	}, "20s").Should(Succeed())
	w.resources = slices.DeleteFunc(w.resources, func(other api.Resource) bool { return other == r })
	return result.Event + " " + result.Note
}

// expectIdle requires that a sync writes nothing, with the resource's status and without it.
func (w *world) expectIdle(r api.Resource) {
	w.server.ResetRequests()
	w.ExpectWithOffset(1, w.sync(r)).To(Equal(synced))
	r.GetSyncStatus().Instances = nil
	w.ExpectWithOffset(1, w.sync(r)).To(Equal(synced))
	w.ExpectWithOffset(1, w.server.Requests()).To(HaveEach(HaveField("Method", "GET")))
}

func template(apiVersion, kind, metadata, spec string) string {
	return "template: {apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {" + metadata + "}, spec: {" + spec + "}}, "
}

func playlist(metadata, title string) string {
	return template("playlist.grafana.app/v0alpha1", "Playlist", metadata, "title: "+title)
}

func titled(title string) OmegaMatcher { return ConsistOf(HaveField("Title", title)) }
