package gitops

import (
	"cmp"
	"fmt"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
)

// source is how the resource finds its ConfigMap. All have the default policy, Keep.
type source string

const (
	selector source = "selector"
	// unhashed is a configMapRef with the name as it is typed, and exact is one that the Component rewrites.
	unhashed source = "unhashed"
	exact    source = "exact"
	set      source = "set"
)

// broken is the title of a release whose JSON doesn't parse.
const broken = "broken"

// release is the content of one commit, for the dashboard with uid shop.
type release struct {
	title string
	// Both names default to shop.
	configMap, resource string
	// annotations go on the ConfigMap.
	annotations string
	// password adds a datasource that reads it from a generated Secret.
	password string
	// more has further manifests.
	more string
}

func (r release) files(from source) map[string]string {
	configMap, content := cmp.Or(r.configMap, "shop"), JSON("shop", r.title)
	if r.title == broken {
		content = `{"title": `
	}
	kind, spec, extra := "GrafanaDashboard", "configMapSelector: {matchLabels: {dashboard: shop}}", ""
	switch from {
	case set:
		kind = "GrafanaDashboardSet"
	case exact:
		extra = "components: [hashboard]\n"
		fallthrough
	case unhashed:
		spec = "configMapRef: {name: " + configMap + "}"
	}
	const manifest = "---\n{apiVersion: hashboard.dev/v1beta1, kind: %s, metadata: {name: %s}, spec: {%s}}\n"
	resources := fmt.Sprintf(manifest, kind, cmp.Or(r.resource, "shop"), spec)
	if r.password != "" {
		extra += "secretGenerator: [{name: login, literals: [password=" + r.password + "]}]\n"
		resources += fmt.Sprintf(manifest, "GrafanaDatasource", "metrics", "uid: metrics, datasource: {name: Metrics, type: loki},"+
			" valuesFrom: [{targetPath: secureJsonData.password, valueFrom: {secretKeyRef: {name: login, key: password}}}]")
	}
	return map[string]string{
		"shop.json": content, "resources.yaml": resources + r.more,
		"kustomization.yaml": fmt.Sprintf("resources: [resources.yaml]\n%sconfigMapGenerator: [{name: %s, files: [shop.json], options: {labels: {dashboard: shop}, annotations: {%s}}}]\n",
			extra, configMap, r.annotations),
	}
}

// repository is a Git repository that is served over HTTP.
type repository struct{ dir, url string }

func newRepository() repository {
	git, err := exec.LookPath("git")
	Expect(err).NotTo(HaveOccurred())
	root := GinkgoT().TempDir()
	server := httptest.NewServer(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}})
	DeferCleanup(server.Close)
	r := repository{filepath.Join(root, "dashboards"), server.URL + "/dashboards/.git"}
	Expect(os.CopyFS(filepath.Join(r.dir, "hashboard"), os.DirFS(filepath.Join(cluster.Root(), "config", "component")))).To(Succeed())
	r.git("init", "--initial-branch=main")
	return r
}

func (r repository) git(args ...string) string {
	GinkgoHelper()
	command := exec.Command("git", append([]string{"-C", r.dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	output, err := command.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return strings.TrimSpace(string(output))
}

// commit returns the new commit's hash.
func (r repository) commit(files map[string]string) string {
	for name, content := range files {
		Expect(os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o600)).To(Succeed())
	}
	r.git("add", ".")
	r.git("commit", "--allow-empty", "--message=change")
	return r.git("rev-parse", "HEAD")
}
