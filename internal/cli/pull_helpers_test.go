package cli

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/test/standin"
)

// A checkout is a kustomization on disk, and the stand-in Grafana that it is applied to.
type checkout struct {
	*WithT
	t       *testing.T
	dir     string
	server  *standin.Server
	org     *standin.Org
	records map[string]api.InstanceStatus
}

func newCheckout(t *testing.T, profile standin.Profile, files map[string]string) *checkout {
	server := standin.Start(standin.Options{Profile: profile})
	t.Cleanup(server.Close)
	server.AddToken("token", 1)
	t.Setenv("GRAFANA_TOKEN", "token")
	c := &checkout{NewWithT(t), t, t.TempDir(), server, server.Org(1), map[string]api.InstanceStatus{}}
	c.Expect(c.org.AddDatasource(standin.Datasource{UID: "mimir-uid", Name: "Mimir", Type: "prometheus", Access: "proxy"})).To(Succeed())
	for name, text := range files {
		c.write(name, text)
	}
	return c
}

// withSource returns a kustomization with one resource named shop, whose content is in the file named shop.txt.
func withSource(kind, spec, content string) map[string]string {
	return map[string]string{
		"kustomization.yaml": "resources: [resources.yaml]\nconfigMapGenerator:\n- {name: shop, files: [shop.txt], options: {disableNameSuffixHash: true}}\n",
		"resources.yaml":     ours(kind, "shop", "configMapRef: {name: shop, key: shop.txt}, "+spec),
		"shop.txt":           content,
	}
}

// applied returns a checkout of withSource that is in Grafana.
func applied(t *testing.T, profile standin.Profile, kind, spec, content string) *checkout {
	c := newCheckout(t, profile, withSource(kind, spec, content))
	c.sync()
	return c
}

func (c *checkout) write(name, text string) {
	c.Expect(os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o644)).To(Succeed())
}

func (c *checkout) read(name string) string {
	text, err := os.ReadFile(filepath.Join(c.dir, name))
	c.Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func (c *checkout) run(command string, args ...string) (string, error) {
	out, errOut, err := invoke(c.t, "", append([]string{command, c.dir, "--url", c.server.URL()}, args...)...)
	return out + errOut, err
}

func (c *checkout) succeeds(command string, args ...string) string {
	c.t.Helper()
	out, err := c.run(command, args...)
	c.Expect(err).NotTo(HaveOccurred(), out)
	return out
}

// pullsInPart expects the exit code 1.
func (c *checkout) pullsInPart(args ...string) string {
	c.t.Helper()
	out, err := c.run("pull", args...)
	c.Expect(err).To(MatchError(ErrFound), out)
	return out
}

// expectFile compares the source file with a text in which the pairs are replaced.
func (c *checkout) expectFile(text string, pairs ...string) {
	c.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		c.Expect(text).To(ContainSubstring(pairs[i]))
	}
	if got, want := c.read("shop.txt"), strings.NewReplacer(pairs...).Replace(text); got != want {
		c.t.Fatalf("the file is\n%s\nand should be\n%s", got, want)
	}
}

func (c *checkout) edit(change func(dashboard map[string]any)) {
	c.Expect(c.org.EditInBrowser("shop", change)).To(Succeed())
}

func panelAt(dashboard map[string]any, i int) map[string]any {
	return jsontree.Object(jsontree.List(dashboard, "panels")[i])
}

func targetOf(panel map[string]any) map[string]any {
	return jsontree.Object(jsontree.List(panel, "targets")[0])
}

func decoded(text string) (tree map[string]any) {
	if err := json.Unmarshal([]byte(text), &tree); err != nil {
		panic(err)
	}
	return tree
}

// sync writes every resource with the operator's code, and returns the notes of its Events.
func (c *checkout) sync() (notes string) {
	c.t.Helper()
	ctx := c.t.Context()
	files, err := readOrBuild([]string{c.dir}, nil)
	c.Expect(err).NotTo(HaveOccurred())
	downloader, err := download.New(download.Options{Allow: []string{"127.0.0.1"}})
	c.Expect(err).NotTo(HaveOccurred())
	cluster, err := manifests.Load(ctx, crds, files, manifests.Options{Namespace: "default", Downloader: downloader})
	c.Expect(err).NotTo(HaveOccurred())
	cluster.Render(ctx, nil)
	c.Expect(cluster.Errors).To(BeZero(), cluster.String())
	client, err := connection{url: c.server.URL()}.open(ctx)
	c.Expect(err).NotTo(HaveOccurred())
	defer client.Close()
	session := adapter.NewSession(client, "owner", folders.NewTree(client, "owner", 0))
	session.Cluster = cluster.View()
	for _, r := range cluster.Resources {
		want := converge.Want{Digest: r.Model.Digest(), Origin: "a test", Folder: r.Folder, Adopt: r.Object.GetSyncSpec().Adopt}
		want.Model = func(context.Context) (adapter.Model, error) { return r.Model, nil }
		if bindable, ok := r.Model.(adapter.Bindable); ok {
			want.Binder = bindable.Binder()
		}
		record := c.records[r.Label]
		record.Name, record.UID = "main", r.Model.UID()
		result := converge.Sync(ctx, session, converge.Request{Remote: r.Kind.Remote, Peers: alone{}, Resource: r.Key(), Record: record}, want)
		c.Expect(result.Err).NotTo(HaveOccurred())
		c.records[r.Label], notes = result.Record, notes+result.Note
	}
	return notes
}

// alone is a cluster with no other resource.
type alone struct{}

func (alone) Rivals(context.Context, *adapter.Session, string) ([]converge.Rival, error) {
	return nil, nil
}

func (alone) Holder(context.Context, *adapter.Session, string, string) (converge.HolderState, error) {
	return converge.HolderGone, nil
}
func (alone) Verdicts(context.Context, string) applier.Verdicts { return nil }
func (alone) IsLocal(*adapter.Session, string) bool             { return false }
