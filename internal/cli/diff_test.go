package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/test/standin"
)

// folderWith writes files, given as a name and then its content, to a new folder.
func folderWith(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		NewWithT(t).Expect(os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600)).To(Succeed())
	}
	return dir
}

func diffFromBase(t *testing.T, base, head string, args ...string) (out, errOut string, err error) {
	dirs := []string{t.TempDir(), t.TempDir()}
	for i, text := range []string{base, head} {
		if text != "" {
			dirs[i] = folderWith(t, "all.yaml", text)
		}
	}
	return invoke(t, "", append([]string{"diff", dirs[1], "--base", dirs[0]}, args...)...)
}

func grafanaCalled(name, address string) string {
	return ours("Grafana", name+", labels: {instance: "+name+"}", "external: {url: 'https://"+address+".example.com', apiKey: {name: s, key: token}}")
}

func ruleGroupWith(name, spec string, rules ...string) string {
	for i, rule := range rules {
		rules[i] = "{" + rule + ", condition: A, data: [{refId: A, datasourceUid: p, relativeTimeRange: {from: 600, to: 0}, model: {expr: up}}]}"
	}
	return ours("GrafanaAlertRuleGroup", name, spec+", folder: Alerts, interval: 1m, rules: ["+strings.Join(rules, ", ")+"]")
}

func setWith(spec string, keys ...string) string {
	for i, key := range keys {
		name, uid, _ := strings.Cut(key, "=")
		keys[i] = fmt.Sprintf(`%s.json: '{"uid": %q, "title": %[2]q}'`, name, uid)
	}
	return ours("GrafanaDashboardSet", "all", selector+spec) + "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: boards, labels: {app: shop}}\ndata: {" + strings.Join(keys, ", ") + "}\n---\n"
}

func provisioningSetWith(name, spec string) string {
	return ours("GrafanaProvisioningSet", name, selector+spec) +
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: sources, labels: {app: shop}}\ndata: {a.yaml: '{apiVersion: 1, datasources: [{name: P, uid: p, type: prometheus}]}'}\n---\n"
}

func TestDiffWithABase(t *testing.T) {
	const chartsVariables = ", envFrom: [{configMapRef: {name: chart}}]"
	const orphan, toA, toB = ", deletionPolicy: Orphan", ", instanceSelector: {matchLabels: {instance: a}}", ", instanceSelector: {matchLabels: {instance: b}}"
	const anywhere = ", allowCrossNamespaceImport: true" + toA
	plain, both := dashboard("a", inline), grafanaCalled("a", "a")+grafanaCalled("b", "b")
	fromSecret, ofChart := "secretRef: {name: absent, key: k}", ours("GrafanaDashboardSet", "all", selector)
	for name, c := range map[string]struct {
		base, head string
		// counts are the summary's counts that aren't zero.
		counts string
		has    []string
	}{
		"no change":                          {plain, plain, "unchanged: 1", nil},
		"the same content from a ConfigMap":  {plain, dashboard("a", selector) + configMap("shop", shop), "unchanged: 1", nil},
		"an empty base":                      {"", plain, "create: 1", []string{`+ folder: "default"`}},
		"an empty head":                      {plain, "", "delete: 1", []string{`delete GrafanaDashboard default/a "Shop" (uid shop)` + "\n  its resource is removed\n"}},
		"an edit":                            {plain, dashboard("a", inline+", folder: B, values: {panels: [{title: P}]}, publicSharing: {}"), "update: 1", []string{`> folder: "default" → "B"`, `+ panel "P"`, "+ publicSharing"}},
		"another uid":                        {plain, dashboard("a", inline+", uid: new"), "delete: 1, create: 1", []string{"its uid changes to new"}},
		"swapped uids":                       {plain + dashboard("b", inline+", uid: b"), dashboard("a", inline+", uid: b") + dashboard("b", inline), "update: 2", nil},
		"a rename":                           {plain, dashboard("b", inline), "update: 1", []string{"takes the object over from default/a"}},
		"a rename with a derived uid":        {dashboard("a", `json: '{"title": "T"}'`), dashboard("b", `json: '{"title": "T"}'`), "delete: 1, create: 1", nil},
		"a rename to a suspended resource":   {plain, dashboard("b", inline+", suspend: true"), "delete: 1, skipped: 1", nil},
		"another uid while suspended":        {plain, dashboard("a", inline+", uid: new, suspend: true"), "skipped: 1", nil},
		"Orphan":                             {dashboard("a", inline+orphan), "", "orphan: 1", []string{"it stays in Grafana"}},
		"Orphan added with another uid":      {plain, dashboard("a", inline+", uid: new"+orphan), "orphan: 1, create: 1", nil},
		"Orphan dropped with another uid":    {dashboard("a", inline+orphan), dashboard("a", inline+", uid: new"), "delete: 1, create: 1", nil},
		"another namespace's Grafana":        {plain, dashboard("a, namespace: other", inline), "delete: 1, create: 1", nil},
		"another namespace, same Grafana":    {dashboard("a", inline+anywhere), dashboard("a, namespace: other", inline+anywhere), "update: 1", nil},
		"an orphan for another namespace":    {dashboard("a", inline+anywhere+orphan), dashboard("a, namespace: other", inline+anywhere), "refused: 1", []string{"NotOwned"}},
		"a move between Grafanas":            {both + dashboard("a", inline+toA), both + dashboard("a", inline+toB), "delete: 1, create: 1", []string{"(uid shop) on default/a\n  it no longer selects", "(uid shop) on default/b"}},
		"one Grafana fewer":                  {both + plain, both + dashboard("a", inline+toB), "delete: 1, unchanged: 1", []string{"on default/a"}},
		"no Grafana any more":                {grafanaCalled("a", "a") + dashboard("a", inline+toA), grafanaCalled("a", "a") + dashboard("a", inline+toB), "update: 1", []string{"if it still selects a Grafana"}},
		"a move between unknown Grafanas":    {dashboard("a", inline+toA), dashboard("a", inline+toB), "delete: 1, create: 1", []string{"now selects instance=b in default"}},
		"a narrower selector":                {plain, dashboard("a", inline+toB), "update: 1", []string{"removed from those that it no longer selects"}},
		"a renamed Grafana":                  {grafanaCalled("a", "a") + plain, grafanaCalled("b", "a") + plain, "update: 1, unchanged: 1", []string{"set spec.ownerID to default/a"}},
		"a removed Grafana":                  {both + plain, grafanaCalled("b", "b") + plain, "orphan: 2, unchanged: 1", nil},
		"Grafanas that leave the manifests":  {both + plain, plain, "orphan: 2, unchanged: 1", nil},
		"a removed managed Grafana":          {ours("Grafana", "own", ""), "", "delete: 1", nil},
		"a key that leaves a set":            {setWith("", "a=a", "b=b"), setWith("", "a=a"), "delete: 1, unchanged: 1", []string{"(uid b)\n  it leaves GrafanaDashboardSet default/all"}},
		"an excluded key under a new policy": {setWith("", "a=a", "b=b"), setWith(orphan+", overrides: [{key: b.json, exclude: true}]", "a=a", "b=b"), "orphan: 1, unchanged: 1", nil},
		"a set of a chart's ConfigMaps":      {ofChart, ofChart, "skipped: 1", nil},
		"such a set, removed":                {ofChart + plain, plain, "delete: 1, unchanged: 1", []string{"delete GrafanaDashboardSet default/all\n  it is removed with all of its members"}},
		"such a set, renamed":                {ofChart, ours("GrafanaDashboardSet", "new", selector), "update: 1", []string{"nothing is deleted"}},
		"such a set, changed":                {ofChart, ours("GrafanaDashboardSet", "all", selector+", overrides: [{key: a, exclude: true}]"), "update: 1", []string{"+ spec.overrides"}},
		"such a set, renamed and changed":    {ofChart, ours("GrafanaDashboardSet", "new", selector+", folder: B"), "update: 1", []string{"over from GrafanaDashboardSet default/all\n  + spec.folder"}},
		"such a set, renamed, with a member": {ours("GrafanaDashboardSet", "old", selector), setWith("", "a=a"), "create: 1, update: 1", []string{"nothing is deleted"}},
		"such a set, for another Grafana":    {ofChart, ours("GrafanaDashboardSet", "new", selector+toB), "delete: 1, create: 1", nil},
		"such a set, for other ConfigMaps":   {ofChart, ours("GrafanaDashboardSet", "new", "configMapSelector: {matchLabels: {app: cart}}"), "delete: 1, create: 1", nil},
		"a set with a chart's variables":     {provisioningSetWith("all", ""), provisioningSetWith("all", chartsVariables), "update: 1, skipped: 1", []string{"assumed to stay"}},
		"the same, renamed":                  {provisioningSetWith("all", ""), provisioningSetWith("new", chartsVariables), "create: 1, skipped: 1", []string{"assumed to stay"}},
		"the same, without its files":        {provisioningSetWith("all", ""), ours("GrafanaProvisioningSet", "all", selector+chartsVariables), "delete: 1, update: 1", nil},
		"a set that loses its ConfigMaps":    {setWith("", "a=a"), ofChart, "delete: 1, skipped: 1", []string{"has no members left"}},
		"a chart's ConfigMap":                {dashboard("a", selector), dashboard("a", selector), "skipped: 1", nil},
		"a renamed key":                      {setWith("", "a=a"), setWith("", "b=a"), "update: 1", nil},
		"a rule that leaves its group":       {ruleGroupWith("g", "name: G", "title: A", "title: B"), ruleGroupWith("g", "name: G", "title: A, for: 5m"), "update: 1", []string{`- rule "B"`, "~ rule \"A\"\n"}},
		"a renamed group":                    {ruleGroupWith("g", "name: G", "title: A"), ruleGroupWith("h", "name: G", "title: A"), "update: 1", []string{"over from default/g"}},
		"a group merged into another": {
			ruleGroupWith("g", "name: G", "title: A, uid: a", "title: B") + ruleGroupWith("h", "name: H", "title: C"), ruleGroupWith("h", "name: H", "title: C", "title: A, uid: a"),
			"delete: 1, update: 1", []string{`> resource: "default/g" → "default/h"`, `- rule "B"`},
		},
		"a renamed folder": {
			ours("GrafanaFolder", "f", "title: A") + dashboard("a", inline+", folderRef: f"), ours("GrafanaFolder", "f", "title: B") + dashboard("a", inline+", folderRef: f"), "update: 1, unchanged: 1", nil,
		},
		"content that can't be read":          {dashboard("a", fromSecret), dashboard("a", fromSecret), "skipped: 1", nil},
		"content that stops being read":       {plain, dashboard("a", fromSecret), "update: 1", []string{"not compared", "it needs a Secret"}},
		"a patch to content that is not read": {dashboard("a", fromSecret), dashboard("a", fromSecret+", values: {title: B}"), "update: 1", nil},
		"removed content that is not read":    {dashboard("a", fromSecret), "", "delete: 1", []string{"can't be read here"}},
		"a repair of the base":                {dashboard("a", "json: '{'"), plain, "update: 1", []string{"warning: the base has errors (1)"}},
		"a base that doesn't parse":           {plain + "kind: [", plain, "unchanged: 1", []string{"warning: the base has errors"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			out, errOut, err := diffFromBase(t, c.base, c.head)
			var counts []string
			for count := range strings.SplitSeq(strings.TrimSpace(out[strings.LastIndex(strings.TrimSpace(out), "\n")+1:]), ", ") {
				if !strings.HasSuffix(count, ": 0") {
					counts = append(counts, count)
				}
			}
			g.Expect(strings.Join(counts, ", ")).To(Equal(c.counts), out+errOut)
			for _, text := range c.has {
				g.Expect(out).To(ContainSubstring(text))
			}
			switch {
			case strings.Contains(c.counts, "refused"):
				g.Expect(err).To(MatchError(ContainSubstring("would refuse")))
			case (c.counts == "unchanged: 1" || c.counts == "skipped: 1") && c.has == nil:
				g.Expect(err).NotTo(HaveOccurred())
			default:
				g.Expect(err).To(MatchError(ErrFound))
			}
		})
	}
}

func TestDiffWithABaseCoversEveryKind(t *testing.T) {
	// Each has the word "old" in a field of its content.
	all := strings.Join([]string{
		ours("GrafanaDatasource", "x", "datasource: {type: prometheus, url: 'http://old'}"),
		ours("GrafanaFolder", "x", "title: old"),
		ours("GrafanaTeam", "x", "members: [old]"),
		ours("GrafanaServiceAccount", "x", "instanceName: main, role: Viewer, tokens: [{name: old}]"),
		ours("GrafanaLibraryPanel", "x", `json: '{"type": "old"}'`),
		dashboard("x", `json: '{"title": "old"}'`),
		ours("GrafanaNotificationTemplate", "x", "name: x, template: old"),
		ours("GrafanaMuteTiming", "x", "name: x, time_intervals: [{weekdays: [monday]}]"),
		ours("GrafanaContactPoint", "x", "receivers: [{type: email, settings: {addresses: old@example.com}}]"),
		ours("GrafanaNotificationPolicy", "x", "route: {receiver: x, group_by: [old], routeSelector: {}}"),
		ours("GrafanaNotificationPolicyRoute", "x", "receiver: x, object_matchers: [[team, '=', a]], routes: [{receiver: x, object_matchers: [[a, '=', old]]}]"),
		ruleGroupWith("x", "name: G", "title: old"),
		ours("GrafanaManifest", "x", "template: {apiVersion: playlist.grafana.app/v0alpha1, kind: Playlist, metadata: {name: x}, spec: {title: old}}"),
	}, "")
	g := NewWithT(t)
	same, errOut, err := diffFromBase(t, all, all)
	g.Expect(same, err).To(HaveSuffix("unchanged: %d\n", len(kinds.All)), errOut)
	for action, versions := range map[string][2]string{"create": {"", all}, "delete": {all, ""}, "update": {all, strings.NewReplacer(" old", " new", "/old", "/new", `"old`, `"new`, "[old", "[new", "monday", "friday").Replace(all)}} {
		out, errOut, _ := diffFromBase(t, versions[0], versions[1])
		for _, kind := range kinds.All {
			g.Expect(out).To(ContainSubstring("%s %s default/x", action, kind.Name), errOut)
		}
	}
}

func TestDiffWithABaseShowsNothingFromASecret(t *testing.T) {
	with := func(word string) string {
		return secret(fmt.Sprintf(`stringData: {board: '{"uid": "shop", "title": "%s", "panels": [{"title": "%[1]s"}]}', value: %[1]s}`, word)) +
			dashboard("a", "secretRef: {name: s, key: board}") +
			ours("GrafanaDatasource", "d", "datasource: {type: prometheus}, valuesFrom: [{targetPath: user, valueFrom: {secretKeyRef: {name: s, key: value}}}]") +
			ours("GrafanaContactPoint", "c", "receivers: [{type: email, valuesFrom: [{targetPath: addresses, valueFrom: {secretKeyRef: {name: s, key: value}}}]}]")
	}
	g := NewWithT(t)
	for _, versions := range [][2]string{{with("hunter2"), with("hunter3")}, {with("hunter2"), dashboard("b", inline)}, {"", with("hunter2")}, {with("hunter2"), ""}} {
		for _, format := range []string{"text", "json", "markdown", "github", "html"} {
			out, errOut, err := diffFromBase(t, versions[0], versions[1], "-o", format)
			g.Expect(err).To(MatchError(ErrFound), errOut)
			g.Expect(out + errOut).NotTo(ContainSubstring("hunter"))
		}
	}
	out, _, _ := diffFromBase(t, with("hunter2"), with("hunter3"))
	g.Expect(out).To(ContainSubstring("update: 3,"))
}

func TestDiffWithABaseSaysWhatIsWrongWithItsInput(t *testing.T) {
	head, broken := folderWith(t, "shop.json", shop), folderWith(t, "kustomization.yaml", `resources: ["gone\n::error::x.yaml"]`)
	for want, args := range map[string][]string{
		"give an empty one":                       {head, "--base", filepath.Join(head, "missing")},
		"so what is deleted is unknown":           {head, "--base", broken},
		"check both paths":                        {t.TempDir(), "--base", t.TempDir()},
		"only one of the input and --base can be": {"-", "--base", "-"},
		"the input has errors":                    {folderWith(t, "shop.json", "{"), "--base", head},
		"text, json, markdown, github or html":    {head, "--base", head, "-o", "pdf"},
	} {
		out, errOut, err := invoke(t, "", append([]string{"diff"}, args...)...)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
		NewWithT(t).Expect(out).To(BeEmpty())
		NewWithT(t).Expect(errOut).NotTo(MatchRegexp(`(?m)^\s*::`))
	}
}

func TestAPullRequestReachesNoPrivateAddressAndSendsNoCredential(t *testing.T) {
	g := NewWithT(t)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, map[bool]string{true: shop, false: dashboard("a", inline)}[strings.HasSuffix(r.URL.Path, ".json")])
	}))
	defer server.Close()
	download := "url: '" + server.URL + "/shop.json'"

	_, errOut, _ := diffFromBase(t, "", dashboard("a", download))
	g.Expect(errOut).To(ContainSubstring("--allow-download-from"))
	out, errOut, err := diffFromBase(t, "", secret("stringData: {token: t}")+dashboard("a", download+", urlAuthorization: {bearerToken: {name: s, key: token}}"), "--allow-download-from", "127.0.0.1")
	g.Expect(err).To(MatchError(ErrFound), errOut)
	g.Expect(out).To(ContainSubstring("its download needs a Secret"))
	for _, kustomization := range []string{"resources: ['URL/a.yaml']", "components: ['URL/org/repo.git']", "configMapGenerator: [{name: a, files: ['a=URL/a.json']}]"} {
		head := folderWith(t, "kustomization.yaml", strings.ReplaceAll(kustomization, "URL", server.URL))
		for _, args := range [][]string{{"diff", head, "--base", t.TempDir()}, {"preview", head, "--name", "pr-1"}} {
			_, _, err = invoke(t, "", args...)
			g.Expect(err).To(MatchError(ContainSubstring("--allow-remote-bases")), kustomization)
		}
	}
	linked := t.TempDir()
	g.Expect(os.Symlink(filepath.Join(folderWith(t, "shop.json", shop), "shop.json"), filepath.Join(linked, "a.json"))).To(Succeed())
	_, _, err = invoke(t, "", "diff", linked, "--base", t.TempDir())
	g.Expect(err).To(MatchError(ContainSubstring("leads out of the checkout")))

	t.Setenv("GRAFANA_URL", server.URL)
	t.Setenv("GRAFANA_TOKEN", "t")
	command := New(crds)
	command.SetOut(&strings.Builder{})
	command.SetArgs([]string{"diff", folderWith(t, "shop.json", shop), "--base", t.TempDir()})
	g.Expect(command.Execute()).To(MatchError(ErrFound))
	g.Expect(requests.Load()).To(BeZero())

	out, _, _ = invoke(t, "", "diff", folderWith(t, "kustomization.yaml", "resources: ['"+server.URL+"/a.yaml']"), "--base", t.TempDir(), "--allow-remote-bases")
	g.Expect(out).To(ContainSubstring("create: 1"))
	out, _, _ = diffFromBase(t, "", dashboard("a", download), "--allow-download-from", "127.0.0.1")
	g.Expect(out).To(ContainSubstring("create: 1"))
}

// grafanaHolding starts a stand-in with the dashboard shop, as the resource default/a would have written it.
func grafanaHolding(t *testing.T, panel string) string {
	grafana := standin.Start(standin.Options{})
	t.Cleanup(grafana.Close)
	t.Setenv("GRAFANA_TOKEN", standin.Token)
	mark := map[string]any{"owner": "default/main", "resource": "default/a", "uid": "shop", "digest": "earlier"}
	saved := map[string]any{"uid": "shop", "title": "Shop", "panels": []any{map[string]any{"title": panel}}, "__hashboard": mark}
	NewWithT(t).Expect(grafana.Org(1).SaveDashboard(saved, "")).To(Succeed())
	return grafana.URL()
}

func TestDiffWithABaseAndAGrafana(t *testing.T) {
	g, address := NewWithT(t), grafanaHolding(t, "Edited")
	out, errOut, err := diffFromBase(t, dashboard("a", inline)+ours("GrafanaFolder", "f", ""), dashboard("a", inline), "--url", address)
	g.Expect(err).To(MatchError(ErrFound), errOut)
	g.Expect(out).To(MatchRegexp(`(?s)^delete GrafanaFolder default/f.*update GrafanaDashboard.*- panel "Edited"`))

	out, _, _ = diffFromBase(t, dashboard("a", "secretRef: {name: absent, key: k}"), dashboard("a", inline), "--url", address)
	g.Expect(out).To(And(ContainSubstring("update: 1"), Not(ContainSubstring("Edited"))), "Grafana's content came from a Secret")

	out, _, _ = invoke(t, dashboard("a", inline)+dashboard("new", `json: '{"title": "T", "panels": [{"title": "P"}]}'`), "diff", "-", "--url", address, "-o", "html")
	g.Expect(out).To(MatchRegexp(`(?s)doesn&#39;t show the objects that are deleted.*title="Edited: removed".*title="P: added"`))
}

func TestDiffRefusesWhatAHolderAmongTheManifestsKeeps(t *testing.T) {
	g, address := NewWithT(t), grafanaHolding(t, "P")
	for holder, want := range map[string]string{
		dashboard("a", inline+", uid: other, suspend: true"): "refused GrafanaDashboard default/b \"Shop\" (uid shop)\n  UIDConflict",
		dashboard("a", "secretRef: {name: absent, key: k}"):  "refused GrafanaDashboard default/b",
		dashboard("a", inline+", uid: other"):                "update GrafanaDashboard default/b",
	} {
		out, errOut, _ := invoke(t, holder+dashboard("b", inline), "diff", "-", "--url", address)
		g.Expect(out).To(ContainSubstring(want), errOut)
	}
}
