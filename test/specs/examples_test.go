package specs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("The examples", Label("docs"), func() {
	// No operator runs, since the examples name servers that don't exist.
	It("are all accepted by the API server", func() {
		env := Prepare(latest)
		root := filepath.Join(cluster.Root(), "examples")
		examples, err := os.ReadDir(root)
		Expect(examples, err).NotTo(BeEmpty())
		for _, example := range examples {
			if !example.IsDir() {
				continue
			}
			found := 0
			Expect(filepath.WalkDir(filepath.Join(root, example.Name()), func(dir string, entry fs.DirEntry, err error) error {
				if err != nil || !entry.IsDir() {
					return err
				}
				namespace := env.NewNamespace()
				// Or a later run's operator for the whole cluster would find them.
				defer env.In(namespace).Kubectl("", "delete", "hashboard", "--all", "--wait=false")
				for _, object := range manifestsIn(yamlOf(env, dir)) {
					Expect(submit(env, namespace, object)).To(Succeed(), "%s: %s %s", dir, object.GetKind(), object.GetName())
					found++
				}
				return nil
			})).To(Succeed())
			Expect(found).NotTo(BeZero(), "examples/%s holds no manifest", example.Name())
		}
	})

	ItOnOneProfile("create the stack, restore it after a wipe, and remove it in order", func(grafana standin.Options) {
		env := Start(grafana)
		env.Delete(mainGrafana)
		env.Kubectl("", "delete", "secret", "main")
		dir := GinkgoT().TempDir()
		Expect(os.CopyFS(dir, os.DirFS(filepath.Join(cluster.Root(), "examples/stack")))).To(Succeed())
		for file, replacement := range map[string][2]string{
			"grafana.yaml":       {"https://grafana.example.com", env.Grafana.URL()},
			"kustomization.yaml": {"token=replace-me", "token=" + standin.Token},
		} {
			content, err := os.ReadFile(filepath.Join(dir, file))
			Expect(string(content), err).To(ContainSubstring(replacement[0]))
			Expect(os.WriteFile(filepath.Join(dir, file), []byte(strings.ReplaceAll(string(content), replacement[0], replacement[1])), 0o600)).To(Succeed())
		}
		complete := func(g Gomega) {
			g.Expect(env.Org.Datasources()).To(ConsistOf(HaveField("SecureJSONData", HaveKeyWithValue("basicAuthPassword", "replace-me"))))
			g.Expect(env.Org.LibraryPanels()).To(HaveLen(1))
			g.Expect([]string{env.FolderOf("shop-overview"), env.FolderOf("shop-checkout")}).To(HaveEach("Shop"))
			g.Expect(fmt.Sprint(env.InGrafana("shop-checkout").JSON["panels"])).To(ContainSubstring("uid:prometheus"))
		}

		// The resync period is ten minutes, so none of this can wait for one.
		env.Kubectl("", "apply", "-k", dir)
		Eventually(complete).Should(Succeed())
		env.ExpectReady(Ref{Kind: "GrafanaDashboardSet", Name: "shop"})
		env.Grafana.Wipe()
		Eventually(complete).Should(Succeed())

		env.ResetRequests()
		env.StopOperator()
		env.Kubectl("", "delete", "hbf,hbsrc,hblp,hbds,hbd", "--all", "--wait=false")
		env.StartOperator()
		env.ExpectGone(Folder("shop"))
		env.ExpectGone(Ref{Kind: "GrafanaDatasource", Name: "prometheus"})
		var removed []string
		for _, write := range env.Writes() {
			if rest, ok := strings.CutPrefix(write, "DELETE /api/"); ok && !strings.HasPrefix(rest, "annotations") {
				removed = append(removed, strings.Split(rest, "/")[0])
			}
		}
		Expect(removed).To(HaveLen(5))
		Expect(removed[:3]).To(Equal([]string{"dashboards", "dashboards", "library-elements"}))
		Expect(removed[3:]).To(ConsistOf("folders", "datasources"))
	})

	itOnAlertingProfiles("lead from a rule to a webhook", func(env *Env, _ standin.Profile) {
		dir := shipped("examples/alerting")
		env.Kubectl("", "apply", "-k", dir)
		for _, object := range manifestsIn(string(readFile(filepath.Join(dir, "alerting.yaml")))) {
			env.ExpectReady(Ref{Kind: object.GetKind(), Name: object.GetName()})
		}
		Expect(env.Org.AlertRules()).To(ConsistOf(And(HaveField("Title", "DiskFull"), HaveField("Labels", HaveKeyWithValue("team", "platform")))))
		Expect(env.FolderPath(env.Org.AlertRules()[0].FolderUID)).To(Equal("Platform > Alerts"))
		Expect(treeText(env)()).To(Equal("on-call(on-call{team=platform})"))
		Expect(env.Org.PolicyTree().Routes[0].MuteTimeIntervals).To(ConsistOf("maintenance"))
		Expect(addresses(env, "on-call")()).To(ConsistOf("on-call"))
		Expect(env.Org.Templates()).To(ConsistOf(HaveField("Name", "short-title")))
	})
})

var _ = Describe("The docs", Label("docs"), func() {
	It("hold only manifests that the API server accepts", func() {
		env := Prepare(latest)
		namespace, checkout := env.NewNamespace(), os.DirFS(cluster.Root())
		pages, err := fs.Glob(checkout, "docs/*.md")
		Expect(pages, err).NotTo(BeEmpty())
		found := map[string]int{}
		for _, page := range append(pages, "README.md") {
			text, err := fs.ReadFile(checkout, page)
			Expect(err).NotTo(HaveOccurred())
			for _, block := range yamlBlock.FindAllStringSubmatch(string(text), -1) {
				for _, object := range manifestsIn(block[1]) {
					Expect(submit(env, namespace, object, client.DryRunAll)).To(Succeed(), "%s: %s %s", page, object.GetKind(), object.GetName())
					found[page]++
				}
			}
		}
		Expect(found).To(And(HaveKey("README.md"), HaveKey("docs/grafana.md")))

		typo := manifestsIn("apiVersion: hashboard.dev/v1beta1\nkind: GrafanaFolder\nmetadata: {name: a}\nspec: {titel: A}")
		Expect(submit(env, namespace, typo[0], client.DryRunAll)).To(MatchError(ContainSubstring(`unknown field "spec.titel"`)), "the check can fail")
	})
})

// foreignGroups have no CRDs here. The specs labelled gitops have Argo CD's and Flux's examples. Any other unknown group is a mistake.
var foreignGroups = []string{"argoproj.io", "fluxcd.io", "integreatly.org", "monitoring.coreos.com", "kustomize.config.k8s.io"}

// manifestsIn returns the documents that name an API version, a kind and an object.
func manifestsIn(text string) (objects []*unstructured.Unstructured) {
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return objects
		}
		Expect(err).NotTo(HaveOccurred(), text)
		fields, _ := document.(map[string]any)
		if object := (&unstructured.Unstructured{Object: fields}); object.GetAPIVersion() != "" && object.GetKind() != "" && object.GetName() != "" {
			objects = append(objects, object)
		}
	}
}

// submit creates an object in namespace. As with kubectl, an unknown field is an error.
func submit(env *Env, namespace string, object *unstructured.Unstructured, options ...client.CreateOption) error {
	group := object.GroupVersionKind().Group
	if slices.ContainsFunc(foreignGroups, func(foreign string) bool { return strings.HasSuffix("."+group, "."+foreign) }) {
		return nil
	}
	if namespaced, err := Kube.IsObjectNamespaced(object); err != nil {
		return err
	} else if !namespaced {
		// The cluster is shared.
		object.SetName(namespace + "-" + object.GetName())
		options = append(options, client.DryRunAll)
	}
	object.SetNamespace(namespace)
	return Kube.Create(env.Ctx, object, append(options, client.FieldValidation("Strict"))...)
}

// yamlOf builds a folder's kustomization or, without one, joins its files.
func yamlOf(env *Env, dir string) string {
	files, err := fs.Glob(os.DirFS(dir), "*.y*ml")
	Expect(err).NotTo(HaveOccurred())
	if slices.Contains(files, "kustomization.yaml") {
		return env.Kubectl("", "kustomize", dir)
	}
	var documents []string
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(dir, file))
		Expect(err).NotTo(HaveOccurred())
		documents = append(documents, string(text))
	}
	return strings.Join(documents, "\n---\n")
}

var yamlBlock = regexp.MustCompile("(?s)```ya?ml\r?\n(.*?)```")
