package managed

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
)

func TestAWorkloadThatCannotBeReadIsReportedAndStaysInUse(t *testing.T) {
	s := prepare(t)
	var shipped rbacv1.ClusterRole
	s.Expect(Kube.Get(s.Ctx, client.ObjectKey{Name: "hashboard"}, &shipped)).To(Succeed())
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Name: "limited"}, Rules: shipped.DeepCopy().Rules}
	s.Create(role)
	s.Kubectl("", "create", "serviceaccount", "limited")
	s.Kubectl("", "create", "rolebinding", "limited", "--role=limited", "--serviceaccount="+s.Namespace+":limited")
	credentials, _, err := Cluster.ServiceAccountConfig(s.Namespace, "limited")
	s.Expect(err).NotTo(HaveOccurred())
	s.Options.ResyncPeriod = s.Options.ProbeInterval
	s.StartOperatorAs(credentials)
	s.SetConfigMap("settings-mmmmmmmmmm", map[string]string{"settings": "team"}, map[string]string{"values.yaml": "smtp: {enabled: true}"})
	s.run("configFrom: [{configMapSelector: {matchLabels: {settings: team}}}]")
	choices := s.ExpectReady(team).Choices
	s.Expect(choices).To(HaveLen(1))

	for i, rule := range role.Rules {
		if slices.Contains(rule.Resources, "deployments") {
			role.Rules[i].Verbs = slices.DeleteFunc(rule.Verbs, func(verb string) bool { return verb == "get" })
		}
	}
	s.Expect(Kube.Update(s.Ctx, role)).To(Succeed())
	s.Expect(s.ExpectFailure(team, api.ReasonKubernetesError, "team-deployment", "forbidden").Choices).To(Equal(choices))
	shop := s.Apply(Dashboard("shop"), Inline("shop", "A"))
	s.ExpectReady(shop)

	// A new operator has no connection to keep.
	s.StopOperator()
	s.StartOperatorAs(credentials)
	s.ExpectFailure(s.Apply(shop, Inline("shop", "B")), api.ReasonKubernetesError, "team-deployment")

	role.Rules = shipped.Rules
	s.Expect(Kube.Update(s.Ctx, role)).To(Succeed())
	s.ExpectReady(team)
	s.ExpectTitle("shop", "B")
}
