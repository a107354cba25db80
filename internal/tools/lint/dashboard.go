package lint

import (
	"encoding/json"
	"fmt"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// dashboardCheck looks inside one rendered dashboard for mistakes that Grafana saves without complaint.
type dashboardCheck struct {
	cluster  *manifests.Cluster
	resource *manifests.Resource
	outline
	// inputs are those that the operator fills in for each Grafana.
	inputs []render.Input
}

// checkDashboard skips a dashboard that is made from a Secret, because each of these findings quotes it.
func checkDashboard(cluster *manifests.Cluster, r *manifests.Resource, external manifests.External) {
	model, ok := r.Model.(adapter.Dashboard)
	if !ok || r.MadeFromSecret() {
		return
	}
	dashboard := model.Unbound()
	tree, _ := render.ParseJSON(dashboard.JSON) // it has just been rendered
	c := dashboardCheck{cluster, r, outlineOf(tree, dashboard.V2), dashboard.Inputs}
	c.checkPanelIDs()
	c.checkVariables()
	c.checkDatasources(external)
}

// checkPanelIDs skips panels with no id or the id 0. Tools that generate dashboards leave it to Grafana to number those.
func (c dashboardCheck) checkPanelIDs() {
	var repeats mistakes
	first := map[json.Number]use{}
	for _, panel := range c.panelIDs {
		id, _ := panel.json.(json.Number)
		if _, repeated := first[id]; repeated {
			repeats.add(id.String(), panel)
		} else if id != "" && id != "0" {
			first[id] = panel
		}
	}
	for _, m := range repeats {
		c.report(m, manifests.RepeatedPanelID, "has the id %s, as %s does, so a link or an alert may lead to the wrong one; give each panel its own",
			m.text, first[json.Number(m.text)].by)
	}
}

// mistake is a wrong name or id, and its first use. One that is in many panels is reported once.
type mistake struct {
	text  string
	first use
	more  int
}

type mistakes []mistake

func (all *mistakes) add(text string, at use) {
	for i := range *all {
		if (*all)[i].text == text {
			(*all)[i].more++
			return
		}
	}
	*all = append(*all, mistake{text: text, first: at})
}

// report starts the message with the panel or variable that has the mistake.
func (c dashboardCheck) report(m mistake, code manifests.Code, format string, args ...any) {
	message := m.first.by + " " + fmt.Sprintf(format, args...)
	if m.more > 0 {
		message += fmt.Sprintf(" (the first of %d places)", m.more+1)
	}
	c.cluster.AboutContent(c.resource, m.first.path, m.text, code, "%s", message)
}
