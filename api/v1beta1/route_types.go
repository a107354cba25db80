package v1beta1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Grouping says how alerts are gathered into notifications. What is omitted is inherited from the route above.
type Grouping struct {
	// The labels by which alerts are grouped, or "..." alone for all.
	// +optional
	// +listType=atomic
	GroupBy []string `json:"group_by,omitempty"`

	// How long a new group waits for more alerts.
	// +optional
	GroupWait string `json:"group_wait,omitempty"`

	// How long a group waits before it tells of changes.
	// +optional
	GroupInterval string `json:"group_interval,omitempty"`

	// How long a group waits before it is sent again unchanged.
	// +optional
	RepeatInterval string `json:"repeat_interval,omitempty"`
}

// Timings limit when notifications are sent.
type Timings struct {
	// The names of the mute timings during which nothing is sent.
	// +optional
	// +listType=atomic
	MuteTimeIntervals []string `json:"mute_time_intervals,omitempty"`

	// The names of the mute timings outside which nothing is sent. It needs Grafana 12.1.
	// +optional
	// +listType=atomic
	ActiveTimeIntervals []string `json:"active_time_intervals,omitempty"`
}

// RootRoute is the route that every alert starts at. It has the fields that all routes have.
type RootRoute struct {
	// The name of the contact point. Below the root it may be omitted, and is then inherited.
	// +optional
	Receiver string `json:"receiver,omitempty"`

	Grouping `json:",inline"`

	// The routes below, in order. Each has the fields of a GrafanaNotificationPolicyRoute's spec, except instanceNamespaces.
	// +optional
	// +listType=atomic
	Routes []apiextensionsv1.JSON `json:"routes,omitempty"`

	// Selects GrafanaNotificationPolicyRoutes, which follow routes in order of namespace and name.
	// +optional
	RouteSelector *metav1.LabelSelector `json:"routeSelector,omitempty"`

	// Is ignored. A policy's editable field decides this.
	// +optional
	Provenance string `json:"provenance,omitempty"`
}

// Route is a route below the root. An alert takes the first route whose matchers all match.
type Route struct {
	RootRoute `json:",inline"`

	// Lets an alert that matches go on to the following routes too.
	// +optional
	Continue bool `json:"continue,omitempty"`

	// Matchers, each as a label, an operator (=, !=, =~ or !~) and a value.
	// +optional
	// +listType=atomic
	ObjectMatchers [][]string `json:"object_matchers,omitempty"`

	// Matchers, as a regular expression for each label.
	// +optional
	MatchRE map[string]string `json:"match_re,omitempty"`

	// Matchers, as objects.
	// +optional
	// +listType=atomic
	Matchers []Matcher `json:"matchers,omitempty"`

	Timings `json:",inline"`
}

// Matcher compares one label of an alert.
type Matcher struct {
	// The label.
	Name string `json:"name"`

	// The value to compare with.
	Value string `json:"value"`

	// Takes the value for a regular expression.
	// +optional
	IsRegex bool `json:"isRegex,omitempty"`

	// If false, the matcher matches the other values. The default is true.
	// +optional
	IsEqual *bool `json:"isEqual,omitempty"`
}
