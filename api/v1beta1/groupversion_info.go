// Package v1beta1 holds the types of the hashboard.dev/v1beta1 API.
//
// +kubebuilder:object:generate=true
// +groupName=hashboard.dev
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	// GroupVersion names this API.
	GroupVersion = schema.GroupVersion{Group: "hashboard.dev", Version: "v1beta1"}

	schemeBuilder = runtime.NewSchemeBuilder(func(scheme *runtime.Scheme) error {
		scheme.AddKnownTypes(GroupVersion,
			&Grafana{}, &GrafanaList{},
			&GrafanaDashboard{}, &GrafanaDashboardList{},
			&GrafanaDashboardSet{}, &GrafanaDashboardSetList{},
			&GrafanaProvisioningSet{}, &GrafanaProvisioningSetList{},
			&GrafanaDatasource{}, &GrafanaDatasourceList{},
			&GrafanaLibraryPanel{}, &GrafanaLibraryPanelList{},
			&GrafanaFolder{}, &GrafanaFolderList{},
			&GrafanaServiceAccount{}, &GrafanaServiceAccountList{},
			&GrafanaTeam{}, &GrafanaTeamList{},
			&GrafanaManifest{}, &GrafanaManifestList{},
			&GrafanaAlertRuleGroup{}, &GrafanaAlertRuleGroupList{},
			&GrafanaContactPoint{}, &GrafanaContactPointList{},
			&GrafanaMuteTiming{}, &GrafanaMuteTimingList{},
			&GrafanaNotificationPolicy{}, &GrafanaNotificationPolicyList{},
			&GrafanaNotificationPolicyRoute{}, &GrafanaNotificationPolicyRouteList{},
			&GrafanaNotificationTemplate{}, &GrafanaNotificationTemplateList{},
		)
		metav1.AddToGroupVersion(scheme, GroupVersion)
		return nil
	})

	// AddToScheme registers every kind of this API.
	AddToScheme = schemeBuilder.AddToScheme
)

const (
	// Finalizer keeps a deleted resource until its objects in Grafana are removed, orphaned or handed over.
	Finalizer = "hashboard.dev/cleanup"

	// FamilyAnnotation, on a ConfigMap or Secret, names the family that it is a generation of. Without it,
	// the family is the object's name without its hash suffix.
	FamilyAnnotation = "hashboard.dev/family"

	// SupersededAnnotation, on a ConfigMap, notes the label that `superseded: Unlabel` took off.
	SupersededAnnotation = "hashboard.dev/superseded"

	// SetLabel, on a resource, names the set that it is a member of.
	SetLabel = "hashboard.dev/set"

	// DeclaredInAnnotation, on a member of a GrafanaProvisioningSet, lists the files that it was made from.
	DeclaredInAnnotation = "hashboard.dev/declared-in"

	// ConfirmRemovalAnnotation, on a set or a Grafana, confirms one mass removal.
	ConfirmRemovalAnnotation = "hashboard.dev/confirm-removal"

	// SyncNowAnnotation, on a resource, requests a fresh download and a sync with Grafana each time it gets
	// a new value. Status.LastHandledSyncNow has that value once both are done.
	SyncNowAnnotation = "hashboard.dev/sync-now"

	// ClaimsAnnotation, on a resource, lists where in Grafana it may have written.
	ClaimsAnnotation = "hashboard.dev/claims"
)
