package conversion

import (
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// The rules that migrate shares are tested through it, on YAML.

func TestMirrors(t *testing.T) {
	const (
		synced   = "lastResync: '2026-01-01T00:00:00Z'"
		fromMap  = "configMapRef: {name: a, key: b}"
		secret   = "uid: a, allowCrossNamespaceImport: true, datasource: {type: loki, secureJsonData: {a: b}}"
		listings = "folders: [team/shop/theirs], datasources: [team/shop/a]"
	)
	parse := func(t *testing.T, text string) (value tree) {
		NewWithT(t).Expect(utilyaml.Unmarshal([]byte("{"+text+"}"), &value)).To(Succeed())
		return value
	}
	grafana := func(namespace, status string) tree {
		return parse(t, fmt.Sprintf("apiVersion: %s, kind: Grafana, metadata: {name: main, namespace: %s, uid: g}, status: {%s}", v5, namespace, status))
	}
	// The second Grafana matches every selector too, but v5 has never written to it.
	grafanas := []tree{grafana("ops", listings), grafana("other-tenant", "")}

	for name, c := range map[string]struct{ kind, spec, status, previous, want string }{
		"a dashboard follows its content's uid":      {"GrafanaDashboard", fromMap, "uid: own", "", fromMap + ", defaultUID: live"},
		"a re-created dashboard keeps its uid":       {"GrafanaDashboard", fromMap, "", "defaultUID: first", fromMap + ", defaultUID: first"},
		"a re-created dashboard keeps its link":      {"GrafanaDashboard", "uid: a, publicSharing: {}", "", "publicSharing: {accessToken: first}", "uid: a, publicSharing: {accessToken: first}"},
		"a panel whose content had a uid":            {"GrafanaLibraryPanel", fromMap, "uid: own", "", fromMap},
		"a panel whose content had none":             {"GrafanaLibraryPanel", fromMap, "uid: live", "", fromMap + ", uid: live"},
		"a folder that v5 found by its title":        {"GrafanaFolder", "", synced, "", "uid: theirs"},
		"a new folder is found by its title":         {"GrafanaFolder", "", "", "", ""},
		"a folder keeps its uid":                     {"GrafanaFolder", "", synced, "uid: first", "uid: first"},
		"a re-created datasource keeps its uid":      {"GrafanaDatasource", "datasource: {type: loki}", "", "uid: first", "datasource: {type: loki}, uid: first"},
		"secrets go where v5 had sent them":          {"GrafanaDatasource", secret, synced, "", secret + ", instanceNamespaces: [ops]"},
		"new secrets go to no other namespace":       {"GrafanaDatasource", secret, "", "", secret},
		"secrets that are added later don't either":  {"GrafanaDatasource", secret, synced, "uid: a", secret},
		"secrets keep going where they already went": {"GrafanaDatasource", secret, synced, "instanceNamespaces: [a]", secret + ", instanceNamespaces: [a]"},
	} {
		t.Run(name, func(t *testing.T) {
			var previous tree
			if c.previous != "" {
				previous = parse(t, c.previous)
			}
			original := parse(t, fmt.Sprintf(
				"apiVersion: %s, kind: %s, metadata: {name: shop, namespace: team, uid: live, finalizers: [other]}, spec: {instanceSelector: {}, %s}, status: {%s}", v5, c.kind, c.spec, c.status))
			spec, notes, err := Mirror(original, previous, grafanas)
			g := NewWithT(t)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(notes).To(BeEmpty())
			g.Expect(spec).To(Equal(parse(t, "instanceSelector: {}, adopt: true, "+c.want)))
		})
	}
}

func TestTheAnnotationWithdrawsSecretsFromOtherNamespaces(t *testing.T) {
	for _, none := range []string{"null", "[]"} {
		g := NewWithT(t)
		var original tree
		g.Expect(utilyaml.Unmarshal(fmt.Appendf(nil, `{apiVersion: %s, kind: GrafanaDatasource,
			metadata: {name: shop, namespace: team, uid: live, annotations: {%s: 'instanceNamespaces: %s'}},
			spec: {allowCrossNamespaceImport: true, datasource: {type: loki, secureJsonData: {a: b}}}}`, v5, SpecAnnotation, none), &original)).To(Succeed())
		spec, _, err := Mirror(original, tree{"instanceNamespaces": []any{"ops"}}, nil)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(list(spec, "instanceNamespaces")).To(BeEmpty(), none)
	}
}

func TestTheRoleCoversEveryKind(t *testing.T) {
	g := NewWithT(t)
	role, err := os.ReadFile("../../config/grafana-operator/role.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	for _, kind := range Kinds {
		g.Expect(string(role)).To(MatchRegexp(`(?s)- %[1]s\n.*- %[1]s/status\n.*- %[1]s\n`, kind.Resource))
		g.Expect(apiTypes).To(HaveKey(kind.Name))
	}
}

func TestAnUpgradeAllowsAMirrorNoMoreAPIGroups(t *testing.T) {
	g := NewWithT(t)
	original := tree{"apiVersion": v5, "kind": GrafanaKind, "metadata": tree{"name": "main", "namespace": "ops", "uid": "live"}, "spec": tree{}}
	specAfter := func(previous tree) tree {
		spec, _, err := Mirror(original, previous, nil)
		g.Expect(err).NotTo(HaveOccurred())
		return spec
	}
	g.Expect(specAfter(specAfter(nil))).To(HaveKeyWithValue("allowedAPIGroups", []any{"*"}))
	g.Expect(specAfter(tree{"allowedNamespaces": tree{}})).NotTo(HaveKey("allowedAPIGroups"))
}
