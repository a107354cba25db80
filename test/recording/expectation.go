package recording

import (
	"slices"
	"time"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// Expectation is how things must stand after a step. The same one is checked under the real tools and in a replay.
type Expectation struct {
	// Title is that of the dashboard with uid shop.
	Title string `json:"title"`
	// Failure is the reason that the dashboards have, or "" if all are Ready.
	Failure string `json:"failure,omitempty"`
	// InDoubt means that a dashboard has the condition SourceInDoubt.
	InDoubt bool `json:"inDoubt,omitempty"`
	// NoWarning means that there has been no Warning Event about our kinds so far.
	NoWarning bool `json:"noWarning,omitempty"`
	// Password is that of the datasource with uid metrics, if there is one.
	Password string `json:"password,omitempty"`
}

// Check waits for the expectation to hold. It also requires that Grafana has had no other title since before, and has kept the dashboard.
func (e Expectation) Check(env *Env, before standin.Dashboard) standin.Dashboard {
	ginkgo.GinkgoHelper()
	holds := func(g Gomega) {
		g.Expect(env.InGrafana("shop").Title).To(Equal(e.Title))
		datasource, _ := env.Org.Datasource("metrics")
		g.Expect(datasource.SecureJSONData["password"]).To(Equal(e.Password))
		failures, inDoubt := statusOfDashboards(env)
		if e.Failure == "" {
			g.Expect(failures).To(BeEmpty())
		} else {
			g.Expect(failures).To(ContainElement(HavePrefix(e.Failure)))
		}
		g.Expect(inDoubt).To(Equal(e.InDoubt), "SourceInDoubt")
	}
	Eventually(holds).WithPolling(100 * time.Millisecond).Should(Succeed())
	if e.Title == before.Title {
		Consistently(env.InGrafana, 400*time.Millisecond).WithArguments("shop").Should(HaveField("Title", e.Title))
	}

	after := env.InGrafana("shop")
	if before.ID != 0 {
		Expect(after.ID).To(Equal(before.ID), "the dashboard is never deleted")
	}
	var titles []any
	for _, version := range after.History[len(before.History):] {
		titles = append(titles, version.JSON["title"])
	}
	Expect(slices.Compact(append([]any{before.Title}, titles...))).To(Equal(slices.Compact([]any{before.Title, e.Title})), "the titles that were saved")
	if e.NoWarning {
		Expect(warnings(env)).To(BeEmpty())
	}
	if e.InDoubt {
		Eventually(warnings).WithArguments(env).Should(ContainElement(HavePrefix(api.ReasonApplierDiffers)))
	}
	return after
}

func statusOfDashboards(env *Env) (failures []string, inDoubt bool) {
	var list api.GrafanaDashboardList
	Expect(Kube.List(env.Ctx, &list, client.InNamespace(env.Namespace))).To(Succeed())
	for _, d := range list.Items {
		switch ready := meta.FindStatusCondition(d.Status.Conditions, api.ConditionReady); {
		case d.DeletionTimestamp != nil:
		case ready == nil || ready.ObservedGeneration != d.Generation:
			failures = append(failures, "no status on "+d.Name)
		case ready.Status != "True":
			failures = append(failures, ready.Reason+": "+ready.Message)
		}
		inDoubt = inDoubt || meta.IsStatusConditionTrue(d.Status.Conditions, api.ConditionSourceInDoubt)
	}
	return failures, inDoubt
}

func warnings(env *Env) (all []string) {
	var list eventsv1.EventList
	Expect(Kube.List(env.Ctx, &list, client.InNamespace(env.Namespace))).To(Succeed())
	for _, event := range list.Items {
		if event.Type == "Warning" && event.ReportingController == "hashboard" {
			all = append(all, event.Reason+": "+event.Note)
		}
	}
	return all
}
