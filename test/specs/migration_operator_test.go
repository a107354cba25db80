package specs

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// The guide acts on a whole cluster, so its specs run in turn on a control plane of their own.
var _ = Describe("The guide to leaving grafana-operator", Label("migration"), Ordered, ContinueOnFailure, Slow, func() {
	BeforeAll(func() { UseOwnCluster(cluster.Options{ControllerManager: true, Manifests: oldOperatorManifests()}) })

	itOnBothVersions("loses nothing", func(i *installation) {
		folders, datasource, alerting := i.Org.Folders(), i.Org.Datasources()[0], alertingContents(i.Org)
		Expect(i.follow(1, 2, 3, 4, 5, 6, 7)).To(And(ContainSubstring("none is running"), ContainSubstring("nothing is owned")))

		i.expectKept(i.dashboards)
		Expect(i.Org.Folders()).To(HaveLen(len(folders)))
		for _, folder := range folders {
			Expect(i.Org.Folders()).To(ContainElement(And(HaveField("ID", folder.ID), HaveField("UID", folder.UID), HaveField("Title", folder.Title))))
		}
		Expect(i.Org.Datasources()).To(ConsistOf(And(
			HaveField("ID", datasource.ID), HaveField("UID", datasource.UID), HaveField("SecureJSONData", HaveKeyWithValue("password", "of-the-database")))))
		Expect(alertingContents(i.Org)).To(BeComparableTo(alerting))
		if i.name == "v5" {
			// The guide's own wait has covered alerting, so all of it is adopted by now.
			Expect(storedRule(i.Env, "no-orders").Annotations).To(HaveKey("__hashboard__"))
			Expect(i.Kubectl("", "get", "hbrg,hbcp,hbnp,hbnr,hbmt,hbnt", "-A", "-o", `jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}`)).
				To(Equal("True True True True True True"))
		}
		Expect(i.pvc().UID).To(Equal(i.pvcUID))
		Expect(i.pvc().OwnerReferences).To(BeEmpty())
		Expect(i.pvc().Labels).NotTo(HaveKey("app.kubernetes.io/instance"))
		Expect([]string{i.password(), i.Grafana.CurrentPassword()}).To(HaveEach(oldPassword))
		// What goes back to Git is what was applied.
		Expect(i.read(i.dir, "in-git.yaml")).To(Equal(i.read(i.dir, "new.yaml")))
	})

	It("has checks that can fail", func() {
		s := prepareMigration(standin.Grafana11)
		s.deployOldOperator("first", v5.operatorLabel)
		s.deployOldOperator("second", "app: second")
		all := s.commands("migration.md")
		Expect(s.shell(all[0], all[1+2])).To(HaveSuffix("\nstill running: grafana-operator second\n"))

		// As in a user's shell, where a failure stops nothing.
		Expect(s.shell("set +e +o pipefail; kubectl() { return 1; }\n", all[0], all[1+2], all[1+4], "true")).To(BeEmpty())
	})

	// These run none of Hashboard's code, so `make test` leaves them out.
	Describe("is right to warn", Matrix, func() {
		itOnBothVersions("that deleting while the old operator runs loses the dashboards and alerting", func(i *installation) {
			i.follow(1, 4, 5)
			Eventually(i.Org.Dashboards).Should(BeEmpty())
			if i.name == "v5" {
				Expect([]any{i.Org.AlertRules(), addresses(i.Env, "pager")(), i.Org.MuteTimings(), i.Org.Templates()}).To(HaveEach(BeEmpty()))
				Expect(i.Org.PolicyTree()).To(Equal(i.Org.DefaultPolicyTree()))
			}
			Expect(i.pvc().UID).To(Equal(i.pvcUID))
		})

		It("that deleting before the PVC is freed loses it and the password", func() {
			i := installOldOperator(v5)
			i.follow(1, 2, 3)
			// In the foreground, the deletion would wait for the PVC's protection, which no controller lifts here.
			i.Kubectl("", "delete", "grafanas."+i.group, "main")
			Eventually(i.pvc, "90s").Should(BeZero())
			Eventually(i.password).Should(BeEmpty())
		})
	})
})

// follow runs these steps of the guide, after the settings for this version.
func (i *installation) follow(steps ...int) string {
	GinkgoHelper()
	all := i.commands("migration.md")
	Expect(all).To(HaveLen(2 + 7))
	var blocks []string
	for _, settings := range all[:2] {
		if strings.HasPrefix(settings, "# "+i.name) {
			blocks = append(blocks, settings)
		}
	}
	for _, step := range steps {
		blocks = append(blocks, all[1+step])
	}
	return i.shell(blocks...)
}

func (i *installation) password() string {
	var secret corev1.Secret
	Expect(client.IgnoreNotFound(Kube.Get(i.Ctx, client.ObjectKey{Namespace: i.Namespace, Name: i.prefix + "-admin-credentials"}, &secret))).To(Succeed())
	return string(secret.Data["GF_SECURITY_ADMIN_PASSWORD"])
}

func itOnBothVersions(text string, body func(*installation)) {
	GinkgoHelper()
	for _, old := range []oldOperatorVersion{v5, v4} {
		It(text+" ("+old.name+")", MatrixUnless(old.name == "v5"), func() { body(installOldOperator(old)) })
	}
}
