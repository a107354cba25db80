package specs

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/internal/conversion"
	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
)

// failsUnderPeer names, by file, a kind whose example grafana-operator's CRD accepts and that fails there all the same.
var failsUnderPeer = map[string]string{
	// It has no type, which Grafana requires.
	"common_options/crossnamespace/resources.yaml": "GrafanaDatasource",
	// Its secureJsonData holds a list, which grafana-operator can't decode.
	"datasource/datasource_variables/resources.yaml": "GrafanaDatasource",
	// Its pod reads keys of the admin's Secret, which grafana-operator erases.
	"grafana/google_sso/resources.yaml": "Grafana",
}

// lostField matches a note on a field that the conversion drops. A contact point's editable is not one: grafana-operator locked it anyway.
var lostField = And(ContainSubstring("not carried over"), Not(ContainSubstring("spec.editable")))

// grafana-operator's examples and CRDs are not in this repository. HASHBOARD_PEER_CHECKOUT names a checkout that has them.
var _ = Describe("grafana-operator's example", Label("peer-examples"), Matrix, Ordered, ContinueOnFailure, Slow, func() {
	checkout := os.Getenv("HASHBOARD_PEER_CHECKOUT")
	if checkout == "" {
		It("works", func() { Skip("HASHBOARD_PEER_CHECKOUT is not set") })
		return
	}
	counts := map[string]int{}

	BeforeAll(func() {
		UseOwnCluster(cluster.Options{})
		_, err := Cluster.Kubectl("", "apply", "--server-side", "-f", filepath.Join(checkout, "config/crd/bases"),
			"-f", filepath.Join(cluster.Root(), "config/grafana-operator/role.yaml"), "-f", "testdata/httproutes.yaml", "-f", "testdata/routes.yaml")
		Expect(err).NotTo(HaveOccurred())
		// Its pattern for an OCI reference allows no port, which a registry on loopback needs.
		_, err = Cluster.Kubectl("", "patch", "crd", "grafanadashboards."+v5.group, "--type=json", "-p",
			`[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/oci/properties/reference/pattern"}]`)
		Expect(err).NotTo(HaveOccurred())
		_, err = Cluster.Kubectl("", "wait", "crd", "--all", "--for=condition=Established")
		Expect(err).NotTo(HaveOccurred())
	})
	AfterAll(func() { AddReportEntry("resources", counts) })

	examples := os.DirFS(filepath.Join(checkout, "examples"))
	for _, name := range filesWithOriginals(examples) {
		It(name+" works through migrate", func() {
			e := prepareExample(examples, name)
			counts["not working under grafana-operator"] += e.refused
			if len(e.originals) == 0 {
				Skip("none of it works under grafana-operator")
			}
			ran := runOffline(asStream(e.originals), "migrate", "-")
			expectExit(ran, 0)
			Expect(strings.Split(ran.Err, "\n")).NotTo(ContainElement(lostField))
			Expect(ran.Out).NotTo(ContainSubstring("apiVersion: " + v5.group))
			_, err := Cluster.Kubectl(ran.Out, "apply", "--server-side", "-f", "-")
			Expect(err).NotTo(HaveOccurred())
			e.StartOperator()
			e.expectAllReady()
			counts["working through migrate"] += len(e.originals)
		})

		It(name+" works through mirrors", func() {
			e := prepareExample(examples, name)
			if len(e.originals) == 0 {
				Skip("none of it works under grafana-operator")
			}
			var kinds []string
			for _, original := range e.originals {
				Expect(Kube.Create(e.Ctx, original.DeepCopy())).To(Succeed())
			}
			for _, kind := range conversion.Kinds {
				kinds = append(kinds, kind.Name)
			}
			serveKinds(e.Env, kinds...)
			e.expectAllReady()
			for _, original := range e.originals {
				kind, _ := conversion.KindOf(original.GetAPIVersion(), original.GetKind())
				env, ref := e.In(original.GetNamespace()), Ref{Kind: kind.Name, Name: original.GetName()}
				expectOldCondition(env, ref, kind.Condition, "True")
				Expect(env.Events(ref)).NotTo(ContainElement(lostField))
			}
			counts["working through mirrors"] += len(e.originals)
		})
	}
})

func filesWithOriginals(examples fs.FS) (names []string) {
	Expect(fs.WalkDir(examples, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".yaml" {
			return err
		}
		text, err := fs.ReadFile(examples, name)
		if strings.Contains("\n"+string(text), "\napiVersion: "+v5.group) {
			names = append(names, name)
		}
		return err
	})).To(Succeed())
	return names
}

func asStream(objects []*object) (stream string) {
	for _, o := range objects {
		encoded, err := json.Marshal(o)
		Expect(err).NotTo(HaveOccurred())
		stream += fmt.Sprintf("---\n%s\n", encoded)
	}
	return stream
}

// example is one file of examples, in namespaces of its own.
type example struct {
	*managedEnv
	// originals has the objects that work under grafana-operator, and refused counts the others.
	originals []*object
	refused   int
}

func prepareExample(examples fs.FS, name string) *example {
	text, err := fs.ReadFile(examples, name)
	Expect(err).NotTo(HaveOccurred())
	// An example may be for one stack of Grafana Cloud.
	grafana := latest
	grafana.Stack = regexp.MustCompile(`stacks-\d+`).FindString(string(text))
	e := &example{managedEnv: prepareManagedOn(grafana)}
	objects := decode(text)
	e.moveToOwnNamespaces(objects)
	for _, o := range objects {
		switch {
		case o.GetKind() == "Secret" || o.GetKind() == "ConfigMap":
			Expect(Kube.Create(e.Ctx, o)).To(Succeed())
		case o.GroupVersionKind().Group != v5.group:
		case o.GetKind() == failsUnderPeer[name]:
			e.refused++
		default:
			if err := Kube.Create(e.Ctx, o.DeepCopy(), client.DryRunAll, client.FieldValidation("Strict")); err != nil {
				Expect(name).To(HavePrefix("dashboard/with_external_dependencies/"), "only this example has a Helm expression, which the CRD refuses: %v", err)
				e.refused++
			} else {
				e.originals = append(e.originals, o)
			}
		}
	}
	for _, original := range e.originals {
		e.serveLocally(original)
		e.supplyReferences(original)
	}
	return e
}
