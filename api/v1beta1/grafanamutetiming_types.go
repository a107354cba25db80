package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// GrafanaMuteTimingSpec describes a mute timing.
type GrafanaMuteTimingSpec struct {
	SyncSpec `json:",inline"`

	// The name by which routes and rules refer to it. It defaults to the name of this resource.
	// +optional
	// +kubebuilder:validation:MaxLength=190
	Name string `json:"name,omitempty"`

	// The timing holds during any of these.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	TimeIntervals []TimeInterval `json:"time_intervals"`

	// Lets people edit it in Grafana. The default is true. Grafana may refuse to make a locked timing editable again.
	// +optional
	Editable *bool `json:"editable,omitempty"`
}

// TimeInterval holds when all of its fields do. An omitted field always holds.
type TimeInterval struct {
	// Times of day.
	// +optional
	// +listType=atomic
	Times []TimeRange `json:"times,omitempty"`

	// Days such as saturday, or ranges such as monday:friday. Weeks start on Sunday.
	// +optional
	// +listType=atomic
	Weekdays []string `json:"weekdays,omitempty"`

	// Days such as "1", ranges such as "1:7", or "-1" for the last day.
	// +optional
	// +listType=atomic
	DaysOfMonth []string `json:"days_of_month,omitempty"`

	// Months by name or number, or ranges such as june:august.
	// +optional
	// +listType=atomic
	Months []string `json:"months,omitempty"`

	// Years, or ranges such as "2030:2035".
	// +optional
	// +listType=atomic
	Years []string `json:"years,omitempty"`

	// A time zone such as Europe/Berlin. The default is UTC.
	// +optional
	Location string `json:"location,omitempty"`
}

// TimeRange is a part of a day.
type TimeRange struct {
	// The start, as HH:MM.
	StartTime string `json:"start_time"`

	// The end, as HH:MM, up to 24:00.
	EndTime string `json:"end_time"`
}

// GrafanaMuteTiming keeps one mute timing in Grafana. It is not deleted while a route or a rule uses it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hbmt,categories=hashboard
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Drifted",type=string,JSONPath=`.status.conditions[?(@.type=="Drifted")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type GrafanaMuteTiming struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// The timing and where it goes.
	Spec GrafanaMuteTimingSpec `json:"spec"`

	// The state on each Grafana.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status SyncStatus `json:"status,omitzero"`
}

// GetSyncSpec implements Resource.
func (t *GrafanaMuteTiming) GetSyncSpec() *SyncSpec { return &t.Spec.SyncSpec }

// GetSyncStatus implements Resource.
func (t *GrafanaMuteTiming) GetSyncStatus() *SyncStatus { return &t.Status }

// GrafanaMuteTimingList is a list of GrafanaMuteTiming resources.
//
// +kubebuilder:object:root=true
type GrafanaMuteTimingList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []GrafanaMuteTiming `json:"items"`
}
