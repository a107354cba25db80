package wait

import (
	"encoding/json"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/desired"
	"hashboard.dev/hashboard/internal/kinds"
)

func summarize(verdict Verdict, err error) string {
	if err != nil {
		verdict = verdictOf(err)
	}
	return string(verdict.State) + " " + verdict.Reason + ": " + verdict.Message
}

func TestCheckInstances(t *testing.T) {
	on := func(grafana, reason, digest string) api.InstanceStatus {
		return api.InstanceStatus{Name: grafana, UID: "shop", Reason: reason, Digest: digest}
	}
	with := func(digest string, records ...api.InstanceStatus) api.SyncStatus {
		return api.SyncStatus{Digest: digest, Instances: records}
	}
	downloaded := func(address, inputs, accepted string) api.SyncStatus {
		status := with("new", on("a", api.ReasonSynced, "new"))
		status.Download, status.Source = &api.DownloadStatus{AddressHash: address, InputsHash: inputs, Revision: "2"}, &api.SourceStatus{Revision: accepted}
		return status
	}
	content, sealed := desired.Summary{UID: "shop", Digest: "new"}, desired.Summary{UID: "shop", Digest: "new", Seal: "seal"}
	download := desired.Summary{AddressHash: "address", InputsHash: "inputs"}
	borrowed := api.InstanceStatus{Name: "a", UID: "theirs", DeclaredUID: "shop", Reason: api.ReasonBorrowed}

	for name, c := range map[string]struct {
		status  api.SyncStatus
		want    desired.Summary
		verdict string
	}{
		"the wanted digest":           {with("new", on("a", api.ReasonSynced, "new")), content, "ready Synced"},
		"the previous digest":         {with("old", on("a", api.ReasonSynced, "old")), content, "waiting Progressing: Grafana a still has other content"},
		"a Grafana that is not seen":  {with("new", on("a", api.ReasonSynced, "new"), on("b", api.ReasonSynced, "old")), content, "waiting Progressing: Grafana b"},
		"a newly selected Grafana":    {with("new", on("b", api.ReasonSynced, "new")), content, "waiting Progressing: the operator has reported nothing for Grafana a"},
		"a target being removed":      {with("new", on("a", api.ReasonSynced, "new"), on("b", api.ReasonRemoving, "old")), content, "ready Synced"},
		"one that is selected again":  {with("new", on("a", api.ReasonRemoving, "new"), on("b", api.ReasonSynced, "new")), content, "waiting"},
		"another uid":                 {with("new", on("a", api.ReasonSynced, "new")), desired.Summary{UID: "cart", Digest: "new"}, "waiting"},
		"tolerated drift":             {with("new", on("a", api.ReasonDrifted, "new")), content, "ready Drifted"},
		"another seal":                {with("new", on("a", api.ReasonSynced, "new")), sealed, "waiting Progressing: Grafana a still has other secrets"},
		"standby":                     {with("new", on("a", api.ReasonStandby, "")), content, "ready Standby"},
		"standby for earlier content": {with("old", on("a", api.ReasonStandby, "")), content, "waiting"},
		"standby with secrets":        {with("new", on("a", api.ReasonStandby, "")), sealed, "waiting Standby"},
		"a borrowed folder":           {with("new", borrowed), content, "ready Borrowed"},
		"a download":                  {downloaded("address", "inputs", "2"), download, "ready Synced"},
		"no download yet":             {with("new", on("a", api.ReasonSynced, "new")), download, "waiting"},
		"another address":             {downloaded("other", "inputs", "2"), download, "waiting"},
		"other layers":                {downloaded("address", "other", "2"), download, "waiting"},
		"an earlier file":             {downloaded("address", "inputs", "1"), download, "waiting"},
	} {
		NewWithT(t).Expect(summarize(checkInstances(&c.status, c.want, []string{"a"}))).To(HavePrefix(c.verdict), name)
	}
}

func TestCheckApplied(t *testing.T) {
	dashboard := func(text string) client.Object {
		if text == "" {
			return nil
		}
		var d api.GrafanaDashboard
		NewWithT(t).Expect(json.Unmarshal([]byte(text), &d)).To(Succeed())
		return &d
	}
	const suspended = `{"spec": {"suspend": true}}`
	for _, c := range []struct{ declared, live, verdict string }{
		{`{}`, ``, "waiting NotApplied: it is not in the cluster"},
		{``, `{"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}`, "waiting NotApplied: it is being deleted"},
		{`{"spec": {"json": "hunter2"}}`, `{"spec": {"json": "a", "folder": "b"}}`, "waiting NotApplied: the cluster has another value for spec.folder, spec.json"},
		{`{"spec": {"values": {"b": 1.0, "a": "<"}, "resyncPeriod": "600s"}}`, `{"spec": {"values": {"a":"\u003c","b":1}, "resyncPeriod": "10m"}}`, " : "},
		{`{"metadata": {"labels": {"a": "b"}}}`, `{"metadata": {"labels": {"a": "b", "c": "d"}}}`, " : "},
		{`{"metadata": {"labels": {"a": ""}}}`, `{}`, "waiting NotApplied: the cluster has another value for the label a"},
		{`{"metadata": {"annotations": {"hashboard.dev/sync-now": "1"}}}`, `{}`, "waiting NotApplied: the cluster has another value for the annotation hashboard.dev/sync-now"},
		{`{}`, suspended, "waiting NotApplied: the cluster has another value for spec.suspend"},
		{suspended, suspended, "skipped Suspended: its manifest has spec.suspend, so nothing is written"},
		{``, suspended, "waiting Suspended: spec.suspend is true, so nothing is written or checked"},
	} {
		NewWithT(t).Expect(summarize(Verdict{}, checkApplied(dashboard(c.declared), dashboard(c.live)))).To(Equal(c.verdict))
	}
}

// checkApplied finds the spec and its field Suspend by reflection.
func TestCheckAppliedTakesEveryKind(t *testing.T) {
	objects := []client.Object{&api.Grafana{}, &api.GrafanaDashboardSet{}}
	for _, kind := range kinds.All {
		objects = append(objects, kind.New())
	}
	for _, object := range objects {
		g := NewWithT(t)
		g.Expect(checkApplied(object, object)).To(Succeed())
		g.Expect(json.Unmarshal([]byte(`{"spec": {"suspend": true}}`), object)).To(Succeed())
		if _, followsItsPolicy := object.(*api.GrafanaNotificationPolicyRoute); followsItsPolicy {
			g.Expect(checkApplied(object, object)).To(Succeed())
		} else {
			g.Expect(checkApplied(object, object)).To(MatchError(errSkipped))
		}
	}
}

func TestStatusWrittenAfter(t *testing.T) {
	written := func(version, subresource string, second int64) *metav1.ObjectMeta {
		return &metav1.ObjectMeta{ResourceVersion: version, ManagedFields: []metav1.ManagedFieldsEntry{{Subresource: subresource, Time: &metav1.Time{Time: time.Unix(second, 0)}}}}
	}
	g, configMap := NewWithT(t), written("10", "", 5)
	g.Expect(statusWrittenAfter(written("11", "status", 6), configMap)).To(BeTrue())
	g.Expect(statusWrittenAfter(written("11", "status", 5), configMap)).To(BeTrue())
	g.Expect(statusWrittenAfter(written("9", "status", 5), configMap)).To(BeFalse())
	g.Expect(statusWrittenAfter(written("11", "status", 4), configMap)).To(BeFalse(), "only the resource's metadata was written since")
	g.Expect(statusWrittenAfter(written("11", "", 6), configMap)).To(BeFalse())
}
