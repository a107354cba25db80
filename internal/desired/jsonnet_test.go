package desired

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/source"
)

// programs is a Loader with the ConfigMap shop/code, and a registry.
type programs struct {
	*WithT
	*Loader
	registry string
}

func newPrograms(t *testing.T, options download.Options, code source.Data) programs {
	g := NewWithT(t)
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	options.Allow = []string{"127.0.0.1"}
	downloader, err := download.New(options)
	g.Expect(err).NotTo(HaveOccurred())
	catalog := &source.Catalog{}
	catalog.Put(source.Object{Kind: source.ConfigMap, Namespace: "shop", Name: "code", Family: "code", UID: "code"}, false)
	sources := source.NewResolver(catalog, func(context.Context, source.Object) (source.Body, error) { return source.Body{Data: code}, nil })
	return programs{g, &Loader{Reader: Reader{sources, downloader}, Lifetime: t.Context()}, server.Listener.Addr().String()}
}

// push returns the entry of spec.jsonnetLibraries for an artifact with one file.
func (p programs) push(file, content string) string {
	image, err := crane.Image(map[string][]byte{file: []byte(content)})
	p.Expect(err).NotTo(HaveOccurred())
	reference := p.registry + "/" + file + ":v1"
	p.Expect(crane.Push(image, reference, crane.Insecure, crane.WithAuth(authn.Anonymous))).To(Succeed())
	return libraryAt(reference)
}

func libraryAt(reference string) string {
	return "{oci: {reference: '" + reference + "', insecurePlainHTTP: true}}"
}

func (p programs) dashboard(key, spec string) *api.GrafanaDashboard {
	d := &api.GrafanaDashboard{ObjectMeta: metav1.ObjectMeta{UID: types.UID(key), Generation: 1}}
	d.Namespace, d.Name, _ = strings.Cut(key, "/")
	p.Expect(yaml.UnmarshalStrict([]byte(spec), &d.Spec)).To(Succeed())
	return d
}

func (p programs) load(state *State, d *api.GrafanaDashboard) Content {
	return p.Load(p.Lifetime, state, Request{Resource: d, Declaration: kinds.Dashboard.Declare(d), Now: time.Now(), OnBackgroundWork: func(bool) {}})
}

// evaluated loads a dashboard until its program has an output or an error.
func (p programs) evaluated(state *State, d *api.GrafanaDashboard) (c Content) {
	p.Eventually(func() error { c = p.load(state, d); return c.Err }, "30s").Should(Or(Succeed(), Not(MatchError(errEvaluating))))
	return c
}

// edit gives a dashboard the status that it has once Grafana has accepted its content, and then another spec.
func (p programs) edit(state *State, d *api.GrafanaDashboard, spec string) {
	c := p.evaluated(state, d)
	p.Expect(c.Err).NotTo(HaveOccurred())
	status := d.GetSyncStatus()
	status.Source, status.Layers, status.Digest = c.Current.Source, c.Current.Layers, c.Current.Digest
	status.Instances = []api.InstanceStatus{{Name: "shop/main", UID: c.Current.UID, Digest: c.Current.Digest}}
	d.Generation, d.Spec = d.Generation+1, p.dashboard("", spec).Spec
}

func TestTheLastGoodProgramMayBeAnotherKeyOfTheSameConfigMap(t *testing.T) {
	p := newPrograms(t, download.Options{}, source.Data{"good.jsonnet": []byte("{uid: 'good', title: 'A'}"), "bad.jsonnet": []byte("error 'bad'")})
	state, d := &State{}, p.dashboard("shop/a", "configMapRef: {name: code, key: good.jsonnet}")
	p.edit(state, d, "configMapRef: {name: code, key: bad.jsonnet}")
	c := p.evaluated(state, d)
	p.Expect(c.Err).To(MatchError(HaveSuffix("bad")))

	var model adapter.Model
	var err error
	p.Eventually(func() bool {
		model, err = p.Model(state, kinds.Dashboard.Declare(d), c.LastGood).Load(t.Context())
		return IsAwaited(err)
	}, "30s").Should(BeFalse())
	p.Expect(err).NotTo(HaveOccurred())
	p.Expect(model.UID()).To(Equal("good"))
}

func TestALibraryKeepsItsManifestWhenItsPlaceInTheListChanges(t *testing.T) {
	p := newPrograms(t, download.Options{}, nil)
	const program = "jsonnet: \"{uid: importstr 'uid', title: 'A'}\"\njsonnetLibraries: "
	state, d := &State{}, p.dashboard("shop/a", program+"["+p.push("uid", "old")+"]")
	p.Expect(p.evaluated(state, d).Err).NotTo(HaveOccurred())
	p.edit(state, d, program+"["+p.push("other", "")+", "+p.push("uid", "new")+"]")
	p.Expect(p.evaluated(state, d).Current).To(HaveField("UID", "old"))
}

func TestLibrariesNeedNotFitTheCacheOfDownloads(t *testing.T) {
	p := newPrograms(t, download.Options{CacheBytes: 1}, nil)
	c := p.evaluated(&State{}, p.dashboard("shop/a", "jsonnet: \"{uid: importstr 'uid', title: 'A'}\"\njsonnetLibraries: ["+p.push("uid", "a")+"]"))
	p.Expect(c.Err).NotTo(HaveOccurred())
	p.Expect(c.Current.UID).To(Equal("a"))
}

func TestAfterARestartOneNamespacesRegistryDelaysNoOther(t *testing.T) {
	p, asked := newPrograms(t, download.Options{Timeout: time.Hour}, nil), make(chan struct{}, 100)
	silent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked <- struct{}{}
		<-t.Context().Done()
		w.WriteHeader(http.StatusNotFound)
	}))
	t.Cleanup(silent.Close)
	stalled := func(key, libraries string) *api.GrafanaDashboard {
		d := p.dashboard(key, "jsonnet: \"{title: 'A'}\"\njsonnetLibraries: ["+libraries+"]")
		d.Status.ObservedGeneration, d.Status.Conditions = d.Generation, []metav1.Condition{{Type: api.ConditionStalled, Status: metav1.ConditionTrue}}
		return d
	}
	for _, name := range []string{"one", "two"} {
		p.load(&State{}, stalled("slow/"+name, libraryAt(silent.Listener.Addr().String()+"/"+name+":v1")))
		p.Eventually(asked, "30s").Should(Receive())
	}
	p.Expect(p.evaluated(&State{}, stalled("shop/a", "")).Err).NotTo(HaveOccurred())
}
