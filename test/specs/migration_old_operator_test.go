package specs

import (
	"context"
	"crypto/sha1"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// oldOperatorVersion is what sets one version of grafana-operator apart.
type oldOperatorVersion struct {
	name, group, version, operatorLabel string
	// prefix starts the names of the objects that it made for the Grafana "main".
	prefix string
	kinds  []string
}

var (
	v5 = oldOperatorVersion{"v5", "grafana.integreatly.org", "v1beta1", "app.kubernetes.io/name: grafana-operator", "main",
		[]string{
			"Grafana", "GrafanaDashboard", "GrafanaFolder", "GrafanaDatasource", "GrafanaLibraryPanel", "GrafanaAlertRuleGroup", "GrafanaContactPoint",
			"GrafanaMuteTiming", "GrafanaNotificationPolicy", "GrafanaNotificationPolicyRoute", "GrafanaNotificationTemplate",
			"GrafanaServiceAccount",
			"GrafanaManifest",
		}}
	v4 = oldOperatorVersion{"v4", "integreatly.org", "v1alpha1", "control-plane: controller-manager", "grafana",
		[]string{"Grafana", "GrafanaDashboard", "GrafanaFolder", "GrafanaDataSource"}}
)

const (
	oldPassword = "made-by-the-old-operator"

	oldCRD = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: Namespaced
  names: {plural: %[1]s, kind: %[3]s}
  versions:
  - {name: %[4]s, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`
	deploymentManifest = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, labels: {%[2]s}, %[3]s}
spec:
  replicas: 1
  selector: {matchLabels: {%[2]s}}
  template: {metadata: {labels: {%[2]s}}, spec: {containers: [{name: main, image: %[4]s}]}}
`
	ownedObjects = `---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %[1]s-pvc, labels: {app.kubernetes.io/instance: tracked-by-argo-cd}, %[2]s}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}
---
apiVersion: v1
kind: Secret
metadata: {name: %[1]s-admin-credentials, %[2]s}
stringData: {GF_SECURITY_ADMIN_USER: admin, GF_SECURITY_ADMIN_PASSWORD: ` + oldPassword + `}
---
apiVersion: v1
kind: Service
metadata: {name: %[1]s-service, %[2]s}
spec: {selector: {app: main}, ports: [{name: grafana, port: 3000}]}
`
)

// installation is a cluster and a Grafana as the old operator keeps them.
type installation struct {
	*migrationEnv
	oldOperatorVersion
	shop string
	// uids holds what the old operator called each dashboard in Grafana.
	uids       map[client.ObjectKey]string
	dashboards []standin.Dashboard
	alerting   []oldResource
	pvcUID     types.UID
}

// oldOperatorManifests returns the CRDs of both versions, the namespace that they run in, and Hashboard's rights on v5's kinds.
func oldOperatorManifests() string {
	manifests := string(readFile(filepath.Join(cluster.Root(), "config", "grafana-operator", "role.yaml"))) +
		"---\n{apiVersion: v1, kind: Namespace, metadata: {name: grafana-operator}}\n"
	for _, r := range []oldOperatorVersion{v5, v4} {
		for _, kind := range r.kinds {
			manifests += r.crd(kind)
		}
	}
	return manifests
}

func (v oldOperatorVersion) crd(kind string) string {
	return fmt.Sprintf(oldCRD, pluralOf(kind), v.group, kind, v.version)
}

func pluralOf(kind string) string {
	return strings.Replace(strings.ToLower(kind)+"s", "policys", "policies", 1)
}

func installOldOperator(old oldOperatorVersion) *installation {
	if !Cluster.HasControllerManager {
		Skip("garbage collection needs kube-controller-manager")
	}
	i := &installation{migrationEnv: prepareMigration(standin.Profiles[len(standin.Profiles)-1]), oldOperatorVersion: old}
	i.shop = i.NewNamespace()
	i.Options.Namespaces = append(i.Options.Namespaces, i.shop)

	// The guide acts on all namespaces, so the next spec must not find this one's resources.
	DeferCleanup(func() {
		i.Close(CurrentSpecReport().Failed())
		purge(old.group+"/"+old.version, old.kinds...)
		purge(api.GroupVersion.String(), v5.kinds...)
	})
	Expect(os.Symlink(Binary, filepath.Join(i.dir, "hashboard"))).To(Succeed())
	manifests := strings.NewReplacer("namespace: monitoring", "namespace: "+i.Namespace, "namespace: shop", "namespace: "+i.shop).
		Replace(i.read("testdata", old.name+".yaml"))
	i.write("old.yaml", manifests)
	i.write("in-git.yaml", manifests)
	i.apply(manifests)

	owner := fmt.Sprintf("namespace: %s, ownerReferences: [{apiVersion: %s/%s, kind: Grafana, name: main, uid: %s, controller: true, blockOwnerDeletion: true}]",
		i.Namespace, old.group, old.version, i.uidOf("Grafana", i.Namespace, "main"))
	i.apply(fmt.Sprintf(ownedObjects, old.prefix, owner) + fmt.Sprintf(deploymentManifest, old.prefix+"-deployment", "app: main", owner, "example.com/grafana"))
	i.deployOldOperator(old.name, old.operatorLabel)
	i.pvcUID = i.pvc().UID

	i.fillGrafana()
	i.simulate(i.oldOperator)
	i.simulate(i.kubelet)
	i.StartOperator()
	return i
}

func (s *migrationEnv) deployOldOperator(name, label string) {
	s.apply(fmt.Sprintf(deploymentManifest, name, label, "namespace: grafana-operator", "example.com/grafana-operator"))
	DeferCleanup(func() {
		Expect(Kube.Delete(context.Background(), &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "grafana-operator", Name: name}})).To(Succeed())
	})
}

func (s *migrationEnv) apply(manifests string) {
	_, err := Cluster.Kubectl(manifests, "apply", "-f", "-")
	Expect(err).NotTo(HaveOccurred())
}

func (i *installation) old(kind, namespace, name string) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": i.group + "/" + i.version, "kind": kind}}
	return object, Kube.Get(i.Ctx, client.ObjectKey{Namespace: namespace, Name: name}, object)
}

func (i *installation) uidOf(kind, namespace, name string) string {
	object, err := i.old(kind, namespace, name)
	Expect(err).NotTo(HaveOccurred())
	return string(object.GetUID())
}

// pvc returns the PVC's metadata, which is zero if the PVC is gone or being deleted.
func (i *installation) pvc() metav1.ObjectMeta {
	var claim corev1.PersistentVolumeClaim
	if Kube.Get(i.Ctx, client.ObjectKey{Namespace: i.Namespace, Name: i.prefix + "-pvc"}, &claim) != nil || claim.DeletionTimestamp != nil {
		return metav1.ObjectMeta{}
	}
	return claim.ObjectMeta
}

func (i *installation) fillGrafana() {
	i.Grafana.SetAdminPassword(oldPassword)
	team, datasource := "chosen-by-grafana", "orders"
	fallback := func(key client.ObjectKey) string { return fmt.Sprintf("%x", sha1.Sum([]byte(key.Namespace+key.Name))) }
	if i.name == "v5" {
		team, datasource = i.uidOf("GrafanaFolder", i.Namespace, "team"), i.uidOf("GrafanaDatasource", i.shop, "orders")
		fallback = func(key client.ObjectKey) string { return i.uidOf("GrafanaDashboard", key.Namespace, key.Name) }
	}
	for uid, title := range map[string]string{team: "Team", "ci": "CI/CD", "shop": i.shop} {
		Expect(i.Org.CreateFolder(uid, title, "")).To(Succeed())
	}
	Expect(i.Org.AddDatasource(standin.Datasource{UID: datasource, Name: "Orders", Type: "postgres", Access: "proxy"})).To(Succeed())

	pipelines := client.ObjectKey{Namespace: i.Namespace, Name: "pipelines"}
	onCall, orders := client.ObjectKey{Namespace: i.Namespace, Name: "on-call"}, client.ObjectKey{Namespace: i.shop, Name: "orders"}
	i.uids = map[client.ObjectKey]string{pipelines: "pipelines", onCall: fallback(onCall), orders: fallback(orders)}
	i.dashboards = []standin.Dashboard{i.seed("pipelines", "Pipelines", "ci"), i.seed(i.uids[onCall], "On call", team), i.seed(i.uids[orders], "Orders", "shop")}

	if i.name == "v5" { // v4 had no finalizers, and no rules
		i.fillAlerting(team)
		for key, uid := range i.uids {
			markSynced(i.In(key.Namespace), Dashboard(key.Name), "uid: "+uid)
		}
		markSynced(i.Env, Folder("team"), "")
		markSynced(i.In(i.shop), Ref{Kind: "GrafanaDatasource", Name: "orders"}, "uid: "+datasource)
		markSynced(i.In(i.shop), Ref{Kind: "GrafanaContactPoint", Name: "pager"}, "")
		patchOldStatus(i.Env, Grafana("main"), fmt.Sprintf(
			"stage: complete, stageStatus: success, adminUrl: %q, datasources: [%[2]s/orders/%[3]s], contactPoints: [%[2]s/pager/pager]", i.Grafana.URL(), i.shop, datasource))
	}
}

// oldOperator deletes what a deleted resource has made in Grafana, unless its Deployment is scaled down.
func (i *installation) oldOperator() {
	var self appsv1.Deployment
	if Kube.Get(i.Ctx, client.ObjectKey{Namespace: "grafana-operator", Name: i.name}, &self) != nil || *self.Spec.Replicas == 0 {
		return
	}
	i.finalizeAlerting()
	for key, uid := range i.uids {
		switch object, err := i.old("GrafanaDashboard", key.Namespace, key.Name); {
		case err != nil && client.IgnoreNotFound(err) == nil && i.name == "v4":
			_ = i.Org.DeleteDashboard(uid)
		case err == nil && object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) > 0:
			_ = i.Org.DeleteDashboard(uid)
			object.SetFinalizers(nil)
			_ = Kube.Update(i.Ctx, object)
		}
	}
}

// kubelet reports our pod as started only if it mounts the old PVC, where the stand-in's database is.
func (i *installation) kubelet() {
	var d appsv1.Deployment
	err := Kube.Get(i.Ctx, client.ObjectKey{Namespace: i.Namespace, Name: i.prefix + "-deployment"}, &d)
	if err != nil || d.Labels["hashboard.dev/grafana"] == "" || d.Status.ObservedGeneration == d.Generation {
		return
	}
	for _, volume := range d.Spec.Template.Spec.Volumes {
		if from, claim := volume.PersistentVolumeClaim, i.pvc(); volume.Name == "grafana-data" && from != nil && from.ClaimName == claim.Name && claim.UID == i.pvcUID {
			d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1}
			_ = Kube.Status().Update(i.Ctx, &d)
		}
	}
}
