package v1beta1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// GrafanaAlertRuleGroupSpec says where a group of rules comes from and where it goes.
//
// +kubebuilder:validation:XValidation:rule="[has(self.rules), has(self.configMapSelector), has(self.configMapRef)].exists_one(given, given)",message="set exactly one of rules, configMapSelector and configMapRef"
// +kubebuilder:validation:XValidation:rule="[has(self.folder), has(self.folderUID), has(self.folderRef)].filter(given, given).size() <= 1",message="set at most one of folder, folderUID and folderRef"
// +kubebuilder:validation:XValidation:rule="!has(self.datasourceUID) || !has(self.datasourceRef)",message="set at most one of datasourceUID and datasourceRef"
// +kubebuilder:validation:XValidation:rule="!has(self.valuesFrom) || self.valuesFrom.all(layer, !has(layer.secretRef))",message="a layer cannot come from a Secret, since everyone who sees a rule sees all of it"
type GrafanaAlertRuleGroupSpec struct {
	SyncSpec `json:",inline"`

	// The group's name in Grafana. Omitted, it is the name in the content, or else this resource's. If the
	// content has several groups, this also says which of them to take.
	// +optional
	// +kubebuilder:validation:MaxLength=190
	Name string `json:"name,omitempty"`

	// The folder, as a path of titles. Missing folders are created. The default is this resource's namespace.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Folder string `json:"folder,omitempty"`

	// The uid of a folder that exists in Grafana.
	// +optional
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_-]+$`
	FolderUID string `json:"folderUID,omitempty"`

	// The name of a GrafanaFolder in this namespace.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	FolderRef string `json:"folderRef,omitempty"`

	// How often the rules are evaluated, as a multiple of 10s. Omitted, it is the content's interval, or else 1m.
	// +optional
	// +kubebuilder:validation:MaxLength=32
	Interval string `json:"interval,omitempty"`

	// Lets people edit the rules in Grafana. driftPolicy says what then happens to their edits.
	// +optional
	Editable bool `json:"editable,omitempty"`

	// The rules themselves.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	Rules []AlertRule `json:"rules,omitempty"`

	// Follows the current generation among the ConfigMaps that match by label. The content is an export or a
	// provisioning file of Grafana's, its API's JSON, or a Prometheus rule file.
	// +optional
	ConfigMapSelector *ConfigMapSelector `json:"configMapSelector,omitempty"`

	// Follows a ConfigMap in this namespace by name.
	// +optional
	ConfigMapRef *KeyRef `json:"configMapRef,omitempty"`

	// The uid of the datasource for Prometheus rules, and for any other query that names none.
	// +optional
	// +kubebuilder:validation:MaxLength=40
	DatasourceUID string `json:"datasourceUID,omitempty"`

	// The name of a GrafanaDatasource in this namespace, in place of datasourceUID.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	DatasourceRef string `json:"datasourceRef,omitempty"`

	// Layers of YAML or JSON to merge over the group, in order. In a layer, rules may be a map from a rule's
	// title, name or uid to what is merged over that rule, or to null to leave it out.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	ValuesFrom []ValuesLayer `json:"valuesFrom,omitempty"`

	// Values to merge after valuesFrom. Client-side apply drops nulls from this field, so put removals in valuesFrom.
	// +optional
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Values *apiextensionsv1.JSON `json:"values,omitempty"`
}

// AlertRule is an alert rule or a recording rule.
type AlertRule struct {
	// The uid, unique in Grafana's organisation. Omitted, the rule is recognised by its title.
	// +optional
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_-]+$`
	UID string `json:"uid,omitempty"`

	// The title, which becomes the label alertname.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=190
	Title string `json:"title"`

	// The refId of the query or expression that makes the alert fire. A recording rule needs none.
	// +optional
	Condition string `json:"condition,omitempty"`

	// The queries and expressions.
	// +listType=atomic
	Data []AlertQuery `json:"data"`

	// The state if the queries return nothing. The default is NoData.
	// +optional
	// +kubebuilder:validation:Enum=NoData;OK;Alerting;KeepLast
	NoDataState string `json:"noDataState,omitempty"`

	// The state if a query fails. The default is Alerting.
	// +optional
	// +kubebuilder:validation:Enum=Error;OK;Alerting;KeepLast
	ExecErrState string `json:"execErrState,omitempty"`

	// How long the condition must hold before the alert fires.
	// +optional
	For string `json:"for,omitempty"`

	// How long the alert goes on firing after the condition has ended. Grafana ignores it before 12.
	// +optional
	KeepFiringFor string `json:"keepFiringFor,omitempty"`

	// After how many evaluations without its series an alert is resolved. Grafana ignores it before 12.
	// +optional
	MissingSeriesEvalsToResolve int64 `json:"missingSeriesEvalsToResolve,omitempty"`

	// Stops the evaluation.
	// +optional
	IsPaused bool `json:"isPaused,omitempty"`

	// Labels for the alerts, by which they are routed.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations for the alerts, such as summary.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`

	// Makes this a recording rule.
	// +optional
	Record *RecordSettings `json:"record,omitempty"`

	// Sends the alerts straight to a contact point, past the notification policy.
	// +optional
	NotificationSettings *NotificationSettings `json:"notificationSettings,omitempty"`

	// With panelId, links the rule to a panel.
	// +optional
	DashboardUID string `json:"dashboardUid,omitempty"`

	// The id of that panel.
	// +optional
	PanelID int64 `json:"panelId,omitempty"`
}

// AlertQuery is a query or an expression of a rule.
type AlertQuery struct {
	// The name by which the condition and expressions refer to it.
	// +optional
	RefID string `json:"refId,omitempty"`

	// The datasource's uid, or __expr__ for an expression. Omitted, it is the group's datasource.
	// +optional
	DatasourceUID string `json:"datasourceUid,omitempty"`

	// The type of query, for datasources that have several.
	// +optional
	QueryType string `json:"queryType,omitempty"`

	// The query, as the datasource takes it.
	// +optional
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Model *apiextensionsv1.JSON `json:"model,omitempty"`

	// The time range to query.
	// +optional
	RelativeTimeRange *RelativeTimeRange `json:"relativeTimeRange,omitempty"`
}

// RelativeTimeRange is a time range that ends at or before the evaluation.
type RelativeTimeRange struct {
	// The start, in seconds before the evaluation.
	// +optional
	From int64 `json:"from,omitempty"`

	// The end, in seconds before the evaluation.
	// +optional
	To int64 `json:"to,omitempty"`
}

// RecordSettings say what a recording rule writes.
type RecordSettings struct {
	// The refId of the query or expression to record.
	From string `json:"from"`

	// The name of the new metric.
	Metric string `json:"metric"`

	// The uid of the datasource to write to, from Grafana 12.
	// +optional
	TargetDatasourceUID string `json:"targetDatasourceUid,omitempty"`
}

// NotificationSettings route one rule's alerts.
type NotificationSettings struct {
	// The name of the contact point.
	// +kubebuilder:validation:MinLength=1
	Receiver string `json:"receiver"`

	Grouping `json:",inline"`
	Timings  `json:",inline"`
}

// GrafanaAlertRuleGroup keeps one group of alert and recording rules in Grafana.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hbrg,categories=hashboard
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Source",type=string,JSONPath=`.status.source.name`
// +kubebuilder:printcolumn:name="Drifted",type=string,JSONPath=`.status.conditions[?(@.type=="Drifted")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type GrafanaAlertRuleGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Where the rules come from and where they go.
	Spec GrafanaAlertRuleGroupSpec `json:"spec"`

	// Which source is in use, and the state on each Grafana.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status SyncStatus `json:"status,omitzero"`
}

// GetSyncSpec implements Resource.
func (g *GrafanaAlertRuleGroup) GetSyncSpec() *SyncSpec { return &g.Spec.SyncSpec }

// GetSyncStatus implements Resource.
func (g *GrafanaAlertRuleGroup) GetSyncStatus() *SyncStatus { return &g.Status }

// GrafanaAlertRuleGroupList is a list of GrafanaAlertRuleGroup resources.
//
// +kubebuilder:object:root=true
type GrafanaAlertRuleGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GrafanaAlertRuleGroup `json:"items"`
}
