package conversion

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// V5 is the API of grafana-operator v5.
var V5 = schema.GroupVersion{Group: "grafana.integreatly.org", Version: "v1beta1"}

const (
	v5 = "grafana.integreatly.org/v1beta1"
	v4 = "integreatly.org/v1alpha1"
)

// GrafanaKind is the one kind that stands for a server, and not for something in it.
const GrafanaKind = "Grafana"

// Kind is a kind of grafana-operator's. A v5 kind becomes Hashboard's kind of the same name.
type Kind struct {
	Name string
	// Resource is the plural in the API's paths.
	Resource string
	// Condition is the type of the condition in which v5 reports whether it has applied an object.
	Condition string
	// StatusFields has those of uid and NoMatchingInstances that the kind's status has.
	StatusFields []string

	// listedIn is the field of a Grafana's status in which v5 lists the objects that it has applied there.
	listedIn string
	// rule returns an error if it cannot convert the object.
	rule func(*converter) error
}

// Kinds has the kinds of v5 that can be converted, and so mirrored.
var Kinds = []Kind{
	{GrafanaKind, "grafanas", "GrafanaReady", nil, "", (*converter).grafana},
	{"GrafanaDashboard", "grafanadashboards", "DashboardSynchronized", []string{"uid", "NoMatchingInstances"}, "dashboards", (*converter).dashboard},
	{"GrafanaDatasource", "grafanadatasources", "DatasourceSynchronized", []string{"uid", "NoMatchingInstances"}, "datasources", (*converter).datasource},
	{"GrafanaFolder", "grafanafolders", "FolderSynchronized", []string{"NoMatchingInstances"}, "folders", (*converter).folder},
	{"GrafanaLibraryPanel", "grafanalibrarypanels", "LibraryPanelSynchronized", []string{"uid"}, "libraryPanels", (*converter).content},
	{ServiceAccountKind, "grafanaserviceaccounts", "ServiceAccountSynchronized", nil, "", (*converter).serviceAccount},
	{"GrafanaManifest", "grafanamanifests", "ManifestSynchronized", nil, "manifests", (*converter).manifest},
	{"GrafanaAlertRuleGroup", "grafanaalertrulegroups", "AlertGroupSynchronized", nil, "alertRuleGroups", (*converter).ruleGroup},
	{"GrafanaContactPoint", "grafanacontactpoints", "ContactPointSynchronized", nil, "contactPoints", (*converter).contactPoint},
	{"GrafanaMuteTiming", "grafanamutetimings", "MuteTimingSynchronized", nil, "muteTimings", (*converter).timingOrTemplate},
	{"GrafanaNotificationPolicy", "grafananotificationpolicies", "NotificationPolicySynchronized", nil, "", (*converter).policy},
	{"GrafanaNotificationPolicyRoute", "grafananotificationpolicyroutes", "NotificationPolicyRouteSynchronized", nil, "", (*converter).policyRoute},
	{"GrafanaNotificationTemplate", "grafananotificationtemplates", "NotificationTemplateSynchronized", nil, "notificationTemplates", (*converter).timingOrTemplate},
}

var kindsV4 = []Kind{
	{Name: GrafanaKind, rule: (*converter).grafanaV4},
	{Name: "GrafanaDashboard", rule: (*converter).dashboardV4},
	{Name: "GrafanaDataSource", rule: (*converter).datasourcesV4},
	{Name: "GrafanaFolder", rule: (*converter).folderV4},
}

// KindOf returns the kind of an old object, and false if there is no conversion for it.
func KindOf(apiVersion, name string) (Kind, bool) {
	kinds := map[string][]Kind{v5: Kinds, v4: kindsV4}[apiVersion]
	if i := slices.IndexFunc(kinds, func(kind Kind) bool { return kind.Name == name }); i >= 0 {
		return kinds[i], true
	}
	return Kind{}, false
}

// IsOld reports whether a kind is grafana-operator's. Other operators share v4's API group.
func IsOld(apiVersion, kind string) bool {
	group, _, _ := strings.Cut(apiVersion, "/")
	return group == V5.Group || group == "integreatly.org" && strings.HasPrefix(kind, "Grafana")
}
