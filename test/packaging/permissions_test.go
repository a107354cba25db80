package packaging

import (
	"context"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"

	"hashboard.dev/hashboard/test/cluster"
)

const (
	allowed = true
	denied  = false

	rbacGroup = "rbac.authorization.k8s.io"
)

// access is some verbs, separated by spaces, on a resource or resource/subresource.
type access struct{ verbs, group, resource string }

var (
	watching = []access{
		{"get list watch patch delete", "", "configmaps"},
		{"get list watch create patch", "", "secrets"},
		{"get list watch create patch", "", "services"},
		{"get list watch create patch", "", "serviceaccounts"},
		{"get list watch create patch delete", "", "persistentvolumeclaims"},
		{"get list watch create patch", "apps", "deployments"},
		{"get list watch create patch delete", "networking.k8s.io", "ingresses"},
		{"get create patch delete", "gateway.networking.k8s.io", "httproutes"},
		{"get create patch delete", "route.openshift.io", "routes"},
		{"create", "route.openshift.io", "routes/custom-host"},
		{"create patch", "events.k8s.io", "events"},
		{"get list watch", "hashboard.dev", "grafanas"},
		{"get list watch create delete", "hashboard.dev", "grafanadashboards"}, // this and the others with create are the members of sets
		{"list watch patch create delete", "hashboard.dev", "grafanadatasources"},
		{"get list watch", "hashboard.dev", "grafanafolders"},
		{"get list watch patch", "hashboard.dev", "grafanateams"},
		{"list watch patch", "hashboard.dev", "grafanaserviceaccounts"},
		{"list watch patch create delete", "hashboard.dev", "grafanaalertrulegroups"},
		{"list watch patch create delete", "hashboard.dev", "grafanacontactpoints"},
		{"list watch patch", "hashboard.dev", "grafanamanifests"},
		{"list watch patch create delete", "hashboard.dev", "grafanamutetimings"},
		{"list watch patch create delete", "hashboard.dev", "grafananotificationpolicies"},
		{"list watch patch", "hashboard.dev", "grafananotificationpolicyroutes"},
		{"list watch patch create delete", "hashboard.dev", "grafananotificationtemplates"},
	}
	leases   = access{"get create update", "coordination.k8s.io", "leases"}
	electing = []access{leases, {"create patch", "", "events"}}

	dangerous = []access{
		{"update delete deletecollection", "", "secrets"},
		{"deletecollection", "", "persistentvolumeclaims"},
		{"create update patch delete", "", "persistentvolumes"},
		{"create deletecollection", "", "configmaps"},
		{"create update patch delete", "", "namespaces"},
		{"create update patch delete", "", "pods"},
		{"create", "", "pods/exec"},
		{"create", "", "serviceaccounts/token"},
		{"update", "route.openshift.io", "routes/custom-host"},
		{"impersonate", "", "serviceaccounts"},
		{"update delete deletecollection", "apps", "deployments"},
		{"create update patch bind escalate", rbacGroup, "roles"},
		{"create update patch bind escalate", rbacGroup, "clusterroles"},
		{"create update patch", rbacGroup, "rolebindings"},
		{"create update patch", rbacGroup, "clusterrolebindings"},
		{"create update patch delete", "apiextensions.k8s.io", "customresourcedefinitions"},
		{"create delete", "hashboard.dev", "grafanas"},
		{"create delete", "hashboard.dev", "grafanafolders"},
		{"create delete", "hashboard.dev", "grafanateams"},
		{"create delete", "hashboard.dev", "grafanaserviceaccounts"},
		{"create delete", "hashboard.dev", "grafananotificationpolicyroutes"},
		{"deletecollection", "hashboard.dev", "grafananotificationpolicies"},
	}
)

// expectAccess asks the API server what the operator's token may do. No namespace means all.
func expectAccess(c *cluster.Cluster, namespace string, want bool, accesses []access) {
	GinkgoHelper()
	reviews := authorizationclient.NewForConfigOrDie(c.Operator).SelfSubjectAccessReviews()
	for _, a := range accesses {
		resource, subresource, _ := strings.Cut(a.resource, "/")
		for verb := range strings.FieldsSeq(a.verbs) {
			review := &authorizationv1.SelfSubjectAccessReview{}
			review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
				Namespace: namespace, Verb: verb, Group: a.group, Resource: resource, Subresource: subresource,
			}
			// Eventually, because the authorizer sees a new binding through a cache.
			Eventually(func() (bool, error) {
				reply, err := reviews.Create(context.Background(), review, metav1.CreateOptions{})
				return err == nil && reply.Status.Allowed, err
			}, 5*time.Second, 100*time.Millisecond).Should(Equal(want), "may it %s %s in namespace %q?", verb, a.resource, namespace)
		}
	}
}
