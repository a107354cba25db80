package controllers

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	api "hashboard.dev/hashboard/api/v1beta1"
)

const setKind = "GrafanaDashboardSet"

// uninstalling reports whether the CRD of any of these kinds is being deleted, or is gone.
//
// It asks discovery, which stops offering "create" for a CRD that is being deleted. Reading
// the CRD itself would take a ClusterRole, and the operator may have only Roles.
func (o *operator) uninstalling(ctx context.Context, kinds ...string) (bool, error) {
	var served metav1.APIResourceList
	body, err := o.brief.Get().AbsPath("/apis", api.GroupVersion.String()).SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(body, &served)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return false, fmt.Errorf("asking whether Hashboard is being uninstalled: %w", err)
	}
	return slices.ContainsFunc(kinds, func(kind string) bool {
		return !slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool {
			return r.Kind == kind && slices.Contains(r.Verbs, "create")
		})
	}), nil
}
