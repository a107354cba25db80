package specs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/tools/migrate"
	"hashboard.dev/hashboard/internal/workload"
	. "hashboard.dev/hashboard/test/harness"
)

// The examples have a licence of their own, and are not in the repository.
var _ = Describe("The Grafanas in grafana-operator's examples", Label("migration"), Matrix, func() {
	var examples string
	BeforeEach(func() {
		if examples = os.Getenv("HASHBOARD_OPERATOR_EXAMPLES"); examples == "" {
			Skip("HASHBOARD_OPERATOR_EXAMPLES is not set")
		}
	})
	documentStart, grafanaKind := regexp.MustCompile(`(?m)^---.*$`), regexp.MustCompile(`(?m)^kind: Grafana$`)
	// convertedIn returns the Grafanas of a file, converted and named "team".
	convertedIn := func(env *Env, path string) (grafanas []*api.Grafana) {
		for _, document := range documentStart.Split(string(readFile(path)), -1) {
			if !grafanaKind.MatchString(document) {
				continue
			}
			result, err := migrate.Convert([]manifests.File{{Name: path, Content: []byte(document), Named: true}}, nil, "")
			Expect(err).NotTo(HaveOccurred())
			Expect(result.Notes).NotTo(ContainElement(HaveField("Message", ContainSubstring("not carried over"))), path)
			g := &api.Grafana{}
			Expect(yaml.UnmarshalStrict([]byte(result.Manifests), g)).To(Succeed(), path)
			g.Namespace, g.Name = env.Namespace, teamGrafana.Name
			grafanas = append(grafanas, g)
		}
		return grafanas
	}

	It("lose no field, and give objects that the API server accepts", func() {
		s := prepareManaged()
		var count int
		Expect(filepath.WalkDir(examples, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".yaml") {
				return err
			}
			for _, g := range convertedIn(s.Env, path) {
				count++
				Expect(Kube.Create(s.Ctx, g, client.DryRunAll)).To(Succeed(), path)
				config, err := workload.MergeConfig(g, nil)
				Expect(err).NotTo(HaveOccurred(), path)
				objects, err := workload.Build(g, workload.Inputs{Config: config})
				Expect(err).NotTo(HaveOccurred(), path)
				for _, object := range []*unstructured.Unstructured{objects.ServiceAccount, objects.Service, objects.AlertingService, objects.Deployment, objects.Ingress} {
					if object != nil {
						Expect(Kube.Create(s.Ctx, object, client.DryRunAll)).To(Succeed(), path)
					}
				}
			}
			return nil
		})).To(Succeed())
		Expect(count).NotTo(BeZero())
		GinkgoWriter.Println(count, "Grafanas")
	})

	for _, file := range []string{"resources.yaml", "older-versions.yaml"} {
		It("sign in with a token, as in useKubeAuth/"+file, func() {
			s := startManaged()
			s.SetConfigMap("kube-root-jwks", nil, map[string]string{"jwks.json": "{}"})
			s.Create(convertedIn(s.Env, filepath.Join(examples, "grafana", "useKubeAuth", file))[0])
			Eventually(s.deployment).ShouldNot(BeNil())
			s.startWithJWT()
			s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))
		})
	}
})
