package accidents

import (
	"context"
	"maps"

	. "github.com/onsi/ginkgo/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/test/harness"
)

// restoreBackup creates everything anew from copies, so the members' ownerReferences name sets that are
// gone, and the garbage collector deletes the members. The backup has old generations of ConfigMaps too.
func (r *run) restoreBackup() {
	if !harness.Cluster.HasControllerManager {
		By("There is no kube-controller-manager, so nothing deletes the members that are restored.")
	}
	oldDashboards, oldFiles := r.releaseWithoutPruning()

	kinds := shuffled(r.dice, append([]string{grafanaKind}, kindsOf(r.seed)...))
	r.stopOperator()
	configMaps, resources := r.backUp(configMapKind), r.backUp(kinds...)
	r.say("the cluster is lost")
	r.loseObjects(append(kinds, configMapKind))

	// Velero restores ConfigMaps before custom resources.
	r.applyAtOnce(configMaps)
	if r.halfTheTime() {
		r.heal()
		r.applySlowly(resources)
	} else {
		r.applyAtOnce(resources)
		r.heal()
	}
	// A provisioning set that has lost its members reports OrderUnknown until the old files are pruned. It must not go back to them meanwhile.
	r.letOperatorAct()
	r.await(r.differencesInGrafana)
	r.applyAtOnce(oldFiles)
	r.awaitDeclared()
	r.applyAtOnce(oldDashboards)
}

// releaseWithoutPruning gives some ConfigMaps a new revision. It returns the steps that prune the old ones.
func (r *run) releaseWithoutPruning() (dashboards, files []step) {
	r.repo = r.repo.clone()
	for _, c := range r.repo.configMaps {
		if c.hashed && r.halfTheTime() {
			if prune := deleting(c.manifest()); c.item == "" {
				dashboards = append(dashboards, prune)
			} else {
				files = append(files, prune)
			}
			c.revision++
			r.applyAtOnce([]step{applying(c.manifest())})
		}
	}
	r.awaitDeclared()
	return dashboards, files
}

func (r *run) backUp(kinds ...string) (restore []step) {
	for _, kind := range kinds {
		for _, object := range shuffled(r.dice, r.list(kind)) {
			restore = append(restore, restoring(object))
		}
	}
	return restore
}

// restoring keeps the finalizers, the annotations and the ownerReferences, and drops the status.
func restoring(saved *unstructured.Unstructured) step {
	object := &unstructured.Unstructured{Object: maps.Clone(saved.Object)}
	delete(object.Object, "status")
	delete(object.Object, "metadata")
	labels := map[string]string{"velero.io/restore-name": "nightly"}
	maps.Copy(labels, saved.GetLabels())
	object.SetNamespace(saved.GetNamespace())
	object.SetName(saved.GetName())
	object.SetLabels(labels)
	object.SetAnnotations(saved.GetAnnotations())
	object.SetFinalizers(saved.GetFinalizers())
	object.SetOwnerReferences(saved.GetOwnerReferences())
	return step{"restore " + describe(object), func(ctx context.Context) error {
		err := harness.Kube.Create(ctx, object)
		// A set that was restored first may have made its member already, and Velero skips what exists.
		if err != nil && metav1.GetControllerOf(saved) != nil {
			return client.IgnoreAlreadyExists(err)
		}
		if err != nil || saved.GetKind() != configMapKind {
			return err
		}
		// Velero puts the field managers back too. Without them, a later apply could not remove a key.
		object.SetManagedFields(saved.GetManagedFields())
		return harness.Kube.Update(ctx, object)
	}}
}
