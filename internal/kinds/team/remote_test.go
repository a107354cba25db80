package team

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/test/standin"
)

// clusterOf has one resource.
type clusterOf struct {
	adapter.Cluster
	resource api.Resource
}

func (c clusterOf) Resources(string) []api.Resource { return []api.Resource{c.resource} }

func TestAMarkAloneLeadsToNoTeamOfAnotherName(t *testing.T) {
	g, ctx, server := NewWithT(t), t.Context(), standin.Start(standin.Options{})
	t.Cleanup(server.Close)
	client, err := grafana.New(grafana.Config{URL: server.URL(), Token: standin.Token}, nil)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(client.Close)
	resource := &api.GrafanaTeam{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "payments"}}
	s := adapter.NewSession(client, "shop/main", nil)
	s.Name, s.Cluster = types.NamespacedName{Namespace: "shop", Name: "main"}, clusterOf{resource: resource}

	renamed, err := client.CreateTeam(ctx, "renamed", "")
	g.Expect(err).NotTo(HaveOccurred())
	theirs, err := client.CreateTeam(ctx, "admins", "")
	g.Expect(err).NotTo(HaveOccurred())
	held := api.InstanceStatus{UID: "payments", OwnerID: s.Owner, ID: renamed.ID, URL: linkTo(s, renamed)}
	resource.Status.Instances = []api.InstanceStatus{held}
	observe := func(markedID int64, record api.InstanceStatus) (*adapter.Live, error) {
		g.Expect(marks.Write(ctx, s, shared.AnnotatedMark{Mark: ownership.Mark{Owner: s.Owner, Resource: "shop/payments", UID: record.UID}, ID: markedID})).To(Succeed())
		return remote{}.Observe(ctx, s, record)
	}

	g.Expect(observe(theirs.ID, held)).To(BeNil())
	g.Expect(observe(theirs.ID, api.InstanceStatus{UID: "payments"})).To(BeNil())
	g.Expect(observe(renamed.ID, held)).To(HaveField("ID", renamed.ID))
	// A change of spec.name has written the new name's mark, and failed to rename the team.
	g.Expect(observe(renamed.ID, api.InstanceStatus{UID: "billing"})).To(HaveField("ID", renamed.ID))

	s.Name, s.Cluster = types.NamespacedName{}, nil
	g.Expect(observe(renamed.ID, api.InstanceStatus{UID: "payments"})).To(HaveField("ID", renamed.ID), "in the CLI")
}
