package specs

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

// oldResource is a resource of the old operator's, with the requests that its finalizer sends.
type oldResource struct {
	kind, namespace, name string
	deletes               []string
}

// fillAlerting sends the requests that v5 would for testdata/v5.yaml.
func (i *installation) fillAlerting(folderUID string) {
	send := func(method, path, body string, editable bool) {
		GinkgoHelper()
		Expect(writeAsAnotherTool(i.Env, method, provisioningRoutes+path, body, editable)).To(Succeed())
	}
	var integrations []string
	for n, settings := range []string{`"url": "https://hooks.example.com/first", "password": "of-the-database"`, `"url": "https://hooks.example.com/second"`} {
		uid := fmt.Sprintf("%s_%d", i.uidOf("GrafanaContactPoint", i.shop, "pager"), n)
		body := fmt.Sprintf(`{"uid": %q, "name": "pager", "type": "webhook", "settings": {%s}}`, uid, settings)
		send("POST", "contact-points", body, true)
		// A resync of v5's ignores spec.editable.
		send("PUT", "contact-points/"+uid, body, false)
		integrations = append(integrations, "contact-points/"+uid)
	}
	send("POST", "mute-timings", `{"name": "Weekend", "time_intervals": [{"weekdays": ["saturday"]}]}`, true)
	send("PUT", "templates/text", `{"template": "{{ define \"text\" }}{{ .Status }}{{ end }}"}`, false)
	send("PUT", "policies", `{"receiver": "pager", "routes": [{"receiver": "pager", "object_matchers": [["team", "=", "shop"]], "mute_time_intervals": ["Weekend"]}]}`, true)
	group := "folder/" + folderUID + "/rule-groups/paging"
	send("PUT", group, `{"interval": 300, "rules": [{"uid": "no-orders", "title": "No orders", "condition": "A", "for": "10m0s", "noDataState": "OK", "execErrState": "Error",
		"labels": {"team": "shop"}, "data": [{"refId": "A", "datasourceUid": "metrics", "relativeTimeRange": {"from": 600}, "model": {"expr": "orders == 0"}}]}]}`, false)

	i.alerting = []oldResource{
		{"GrafanaAlertRuleGroup", i.Namespace, "paging", []string{group}},
		{"GrafanaNotificationPolicy", i.Namespace, "main", []string{"policies"}},
		{"GrafanaContactPoint", i.shop, "pager", integrations},
		{"GrafanaMuteTiming", i.Namespace, "weekend", []string{"mute-timings/Weekend"}},
		{"GrafanaNotificationTemplate", i.Namespace, "text", []string{"templates/text"}},
	}
	for _, r := range i.alerting {
		object, err := i.old(r.kind, r.namespace, r.name)
		Expect(err).NotTo(HaveOccurred())
		object.SetFinalizers([]string{"operator.grafana.com/finalizer"})
		Expect(Kube.Update(i.Ctx, object)).To(Succeed())
	}
}

// finalizeAlerting removes from Grafana what each deleted resource of alerting has made.
func (i *installation) finalizeAlerting() {
	for _, r := range i.alerting {
		object, err := i.old(r.kind, r.namespace, r.name)
		if err != nil || object.GetDeletionTimestamp() == nil || len(object.GetFinalizers()) == 0 {
			continue
		}
		for _, path := range r.deletes {
			err = writeAsAnotherTool(i.Env, "DELETE", provisioningRoutes+path, "", false)
		}
		if err == nil {
			object.SetFinalizers(nil)
			_ = Kube.Update(i.Ctx, object)
		}
	}
}
