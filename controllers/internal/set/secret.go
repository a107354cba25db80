package set

import (
	"bytes"
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
)

// updateSecret keeps the Secret from which a provisioning set's members read their secrets. A set that never had any gets no Secret.
func (r *Reconciler) updateSecret(ctx context.Context, set api.Set, plan members.Plan, existing []api.Resource, st *state) error {
	want := &corev1.Secret{ObjectMeta: members.SecretOf(set)}
	listed := r.Sources.Catalog.Get(source.Secret, want.Namespace, want.Name)
	if !r.Kind.Copies || len(plan.Secrets) == 0 && (listed == nil || !listed.Labels.Has(api.SetLabel)) {
		return nil
	}
	if listed == nil || st.secret == nil || kube.Version(st.secret) < listed.Version {
		live := &corev1.Secret{}
		if err := r.Cluster.APIReader.Get(ctx, client.ObjectKeyFromObject(want), live); apierrors.IsNotFound(err) {
			want.Data = members.SecretData(plan, nil, nil)
			return r.Cluster.Client.Create(ctx, want)
		} else if err != nil {
			return err
		}
		st.secret = live
	}
	if !mayAdopt(st.secret, want) {
		return fault.New(api.ReasonNotOwned, "the Secret %s exists and is not the set's; rename or delete it", want.Name)
	}

	updated := st.secret.DeepCopy()
	updated.OwnerReferences, updated.Data = want.OwnerReferences, members.SecretData(plan, existing, st.secret.Data)
	if metav1.IsControlledBy(st.secret, set) && maps.EqualFunc(updated.Data, st.secret.Data, bytes.Equal) {
		return nil
	}
	if err := r.Cluster.Client.Patch(ctx, updated, client.MergeFromWithOptions(st.secret, client.MergeFromWithOptimisticLock{})); err != nil {
		return err
	}
	st.secret = updated
	return nil
}
