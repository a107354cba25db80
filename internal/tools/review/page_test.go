package review

import (
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"hashboard.dev/hashboard/internal/changes"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/tools/preview"
)

func shopReport(t *testing.T) preview.Report {
	var versions preview.Versions
	for file, tree := range map[string]*map[string]any{"testdata/before.yaml": &versions.Before, "testdata/after.yaml": &versions.After} {
		content, err := os.ReadFile(file)
		NewWithT(t).Expect(yaml.Unmarshal(content, tree), err).To(Succeed())
	}
	return preview.Report{HasBase: true, Unchanged: 12, Objects: []preview.Object{
		{
			Identity: manifests.Identity{Kind: "GrafanaDashboard", Namespace: "prod", Name: "shop"}, UID: "shop", Title: "Shop",
			Action: preview.Update, Versions: &versions, Changes: changes.Dashboard(versions.Before, versions.After, false),
		},
		{
			Identity: manifests.Identity{Kind: "GrafanaDatasource", Namespace: "prod", Name: "graphite"}, UID: "graphite", Title: "Graphite",
			Action: preview.Delete, Message: "its resource is removed",
		},
	}}
}

func TestThePageHasNoMarkupOfAUsers(t *testing.T) {
	page := written(t, Page, hostileReport())
	NewWithT(t).Expect(page).To(ContainSubstring("&lt;script&gt;"))
	NewWithT(t).Expect(page).NotTo(MatchRegexp(`<script|<img|<a href="http|\x1b|\x{202e}`))
}

func TestThePageInABrowser(t *testing.T) {
	b := startBrowser(t)
	const opened = `document.querySelector(":popover-open")?.innerText ?? ""`
	const after = ".versions figure:last-child "

	b.open(written(t, Page, shopReport(t)), 1100, 600)
	b.Expect(b.eval(`[...document.querySelectorAll("button.panel")].map(e => e.querySelector(".name").innerText + " " + e.querySelector(".marks").textContent)`)).To(HaveExactElements(
		"Conversion → moved", "Open carts − removed", "Latency ~ changed", "Refunds + added", "Conversion → moved", "Latency ~ changed"))
	b.Expect(b.eval(`(e => Math.round(24 * (e.offsetWidth + 4) / e.parentNode.offsetWidth))(document.querySelector(".panel.changed"))`)).To(BeEquivalentTo(14), "the policy lets the style sheet apply")
	b.Expect(b.eval(`[...document.querySelectorAll("details")].map(e => e.open)`)).To(HaveExactElements(true, false, true, false))
	b.Expect(b.eval(opened)).To(BeEmpty())
	b.click(after + ".panel.added")
	b.Expect(b.eval(opened)).To(ContainSubstring("Refunds"))
	b.click(":popover-open .close")
	b.Expect(b.eval(opened)).To(BeEmpty())
	b.click(after + ".panel.changed")
	b.Expect(b.eval(opened)).To(And(ContainSubstring("targets[A].expr"), ContainSubstring("(0.95,"), ContainSubstring("(0.99,")))

	backgrounds := map[any]bool{}
	for _, scheme := range []string{"dark", "light"} {
		b.prefer(scheme)
		backgrounds[b.eval(`getComputedStyle(document.body).backgroundColor`)] = true
	}
	b.Expect(backgrounds).To(HaveLen(2))
	if file := os.Getenv("HASHBOARD_SCREENSHOT"); file != "" {
		b.open(written(t, Page, shopReport(t)), 1100, 746)
		b.click(after + ".panel.changed")
		b.screenshot(file)
	}

	b.open(written(t, Page, hostileReport()), 1100, 900)
	b.click(after + ".panel.changed")
	markup, _, _ := strings.Cut(hostile, "##[") // what follows is shown with escapes
	b.Expect(b.eval(opened)).To(ContainSubstring(markup))
	b.Expect(b.eval(`document.querySelector(".panel.changed .name").textContent`)).To(HavePrefix(markup))
	b.Expect(b.eval(`document.querySelector("h2 bdi").textContent`)).To(HavePrefix(markup))
	b.Expect(b.eval(`document.querySelectorAll("script, img, iframe, [style], [onerror], a:not([href^='#'])").length`)).To(BeZero())
	b.Expect(b.eval(`document.title`)).To(HavePrefix("Grafana: "))
	b.Expect(strings.Count(strings.Join(b.events, " "), "Network.requestWillBeSent")).To(Equal(1), "only the page itself is loaded")
	b.Expect(b.events).NotTo(ContainElement("Log.entryAdded"), "the page keeps to its policy")

	b.eval(`document.body.append(Object.assign(document.createElement("script"), {textContent: "document.title = 'ran'"}))`)
	b.Expect(b.eval(`document.title`)).NotTo(Equal("ran"), "the policy would stop a script that got in")
}
