package migration

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// follow runs these steps of the guide, after the settings for this version.
func (i *installation) follow(steps ...int) string {
	i.T.Helper()
	all := i.commands("migration.md")
	i.Expect(all).To(HaveLen(2 + 7))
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
	i.Expect(client.IgnoreNotFound(Kube.Get(i.Ctx, client.ObjectKey{Namespace: i.Namespace, Name: i.prefix + "-admin-credentials"}, &secret))).To(Succeed())
	return string(secret.Data["GF_SECURITY_ADMIN_PASSWORD"])
}

func onBothVersions(t *testing.T, test func(*installation)) {
	for _, old := range []release{v5, v4} {
		t.Run(old.name, func(t *testing.T) { test(install(t, old)) })
	}
}

func TestTheCutOverLosesNothing(t *testing.T) {
	onBothVersions(t, func(i *installation) {
		folders, datasource := i.Org.Folders(), i.Org.Datasources()[0]
		i.Expect(i.follow(1, 2, 3, 4, 5, 6, 7)).To(And(ContainSubstring("none is running"), ContainSubstring("nothing is owned")))

		i.expectKept(i.dashboards)
		i.Expect(i.Org.Folders()).To(HaveLen(len(folders)))
		for _, folder := range folders {
			i.Expect(i.Org.Folders()).To(ContainElement(And(HaveField("ID", folder.ID), HaveField("UID", folder.UID), HaveField("Title", folder.Title))))
		}
		i.Expect(i.Org.Datasources()).To(ConsistOf(And(
			HaveField("ID", datasource.ID), HaveField("UID", datasource.UID), HaveField("SecureJSONData", HaveKeyWithValue("password", "of-the-database")))))
		i.Expect(i.claim().UID).To(Equal(i.claimUID))
		i.Expect(i.claim().OwnerReferences).To(BeEmpty())
		i.Expect(i.claim().Labels).NotTo(HaveKey("app.kubernetes.io/instance"))
		i.Expect([]string{i.password(), i.Grafana.CurrentPassword()}).To(HaveEach(oldPassword))
		// What goes back to Git is what was applied.
		i.Expect(i.read(i.dir, "in-git.yaml")).To(Equal(i.read(i.dir, "new.yaml")))
	})
}

func TestTheGuidesChecksCanFail(t *testing.T) {
	s := prepare(t, standin.Grafana11)
	s.deployOldOperator("first", v5.operatorLabel)
	s.deployOldOperator("second", "app: second")
	all := s.commands("migration.md")
	s.Expect(s.shell(all[0], all[1+2])).To(HaveSuffix("\nstill running: grafana-operator second\n"))

	// As in a user's shell, where a failure stops nothing.
	s.Expect(s.shell("set +e +o pipefail; kubectl() { return 1; }\n", all[0], all[1+2], all[1+4], "true")).To(BeEmpty())
}

func TestDeletingWhileTheOldOperatorRunsLosesTheDashboards(t *testing.T) {
	onBothVersions(t, func(i *installation) {
		i.follow(1, 4, 5)
		i.Eventually(i.Org.Dashboards).Should(BeEmpty())
		i.Expect(i.claim().UID).To(Equal(i.claimUID))
	})
}

func TestDeletingBeforeTheClaimIsFreedLosesItAndThePassword(t *testing.T) {
	i := install(t, v5)
	i.follow(1, 2, 3)
	// In the foreground, the deletion would wait for the claim's protection, which no controller lifts here.
	i.Kubectl("", "delete", "grafanas."+i.group, "main")
	i.Eventually(i.claim, "90s").Should(BeZero())
	i.Eventually(i.password).Should(BeEmpty())
}
