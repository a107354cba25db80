package specs

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "hashboard.dev/hashboard/test/harness"
)

func describeDeletedCRDs() {
	deleteCRD := func(env *Env) { env.Kubectl("", "delete", "crd", "grafanadashboards."+v5.group) }
	installCRD := func(env *Env) { env.Kubectl(v5.crd("GrafanaDashboard"), "apply", "-f", "-") }
	// The originals that earlier specs have left would hold the CRD with their finalizers.
	BeforeEach(func() { purge(v5.group+"/"+v5.version, "GrafanaDashboard") })

	It("removes nothing from Grafana, and its objects are served again once it is back", func() {
		env, before := servedShop()
		deleteCRD(env)
		expectMirrorState(env, shop, "Kept")
		env.ExpectReady(shop)

		By("starting without the CRD")
		env.RestartOperator()
		Eventually(env.Log).Should(ContainSubstring("Not watching this kind"))
		installCRD(env)
		Eventually(tryApplyOld).WithArguments(env, shop, map[string]string(nil), Inline("shop", "Shop")).Should(Succeed())
		expectSynchronized(env, shop)
		expectMirrorState(env, shop, "Active")
		Expect(env.InGrafana("shop")).To(Equal(before))
	})

	It("leaves a Grafana running, with its PVC and password", Matrix, func() {
		i := installOldOperator(v5)
		serveKinds(i.Env, "Grafana")
		expectOldCondition(i.Env, Grafana("main"), "GrafanaReady", "True")
		i.follow(blockHandOver)
		i.expectPodIsOurs()
		service := i.service().UID
		// The garbage collector has done its work once this dependent of the original is gone.
		i.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "main-ini", OwnerReferences: []metav1.OwnerReference{
			{APIVersion: v5.group + "/" + v5.version, Kind: "Grafana", Name: "main", UID: getOld(i.Env, Grafana("main")).GetUID()},
		}}})

		i.Kubectl("", "delete", "crd", "grafanas."+v5.group)
		expectMirrorState(i.Env, Grafana("main"), "Kept")
		i.Kubectl(v5.crd("Grafana"), "apply", "-f", "-")
		Eventually(i.ConfigMap, "90s").WithArguments("main-ini").Should(BeNil())
		i.expectPodIsOurs()
		Expect([]any{i.service().UID, i.pvc().UID, i.password()}).To(Equal([]any{service, i.pvcUID, oldPassword}))
	})

	It("removes nothing if it is back before the operator is", Matrix, func() {
		env, before := servedShop()
		env.StopOperator()
		deleteCRD(env)
		installCRD(env)
		env.StartOperator()
		expectMirrorState(env, shop, "Kept")
		Expect(env.InGrafana("shop")).To(Equal(before))
	})

	It("removes nothing if it only stops serving its version", Matrix, func() {
		env, before := servedShop()
		setServed := func(served bool) {
			env.Kubectl("", "patch", "crd", "grafanadashboards."+v5.group, "--type=json", "-p", fmt.Sprintf(`[{"op": "replace", "path": "/spec/versions/0/served", "value": %t}]`, served))
		}
		env.StopOperator()
		setServed(false)
		DeferCleanup(func() {
			setServed(true)
			Eventually(oldExists).WithArguments(env, shop).Should(BeTrue())
		})
		Eventually(oldExists).WithArguments(env, shop).Should(BeFalse())
		env.StartOperator()
		expectMirrorState(env, shop, "Kept")
		Expect(env.InGrafana("shop")).To(Equal(before))
	})

	It("removes nothing, and is not held up by the old finalizer, under an operator that has only Roles", Matrix, func() {
		env := Prepare(latest)
		credentials := withRolesOnly(env)
		env.Kubectl("", "create", "rolebinding", "mirrors", "--clusterrole=hashboard-mirrors", "--serviceaccount="+env.Namespace+":limited")
		env.Options.Mirrors.Kinds = []string{"GrafanaDashboard"}
		env.StartOperatorAs(credentials)
		for _, name := range []string{"shop", "deleted"} {
			applyOld(env, Dashboard(name), Inline(name, name))
			expectSynchronized(env, Dashboard(name))
		}
		deleteOld(env, Dashboard("deleted"))
		env.ExpectTitle("deleted", "")

		before := env.InGrafana("shop")
		markSynced(env, Dashboard("shop"), "")
		applyOld(env, Dashboard("other"), Inline("other", "Other"))
		expectSynchronized(env, Dashboard("other"))
		deleteCRD(env)
		DeferCleanup(installCRD, env)
		expectMirrorState(env, Dashboard("other"), "Kept")
		Expect(env.InGrafana("shop")).To(Equal(before))
		Expect(env.Org.Dashboards()).To(HaveLen(2))
	})
}
