package v1beta1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// GrafanaSpec says how to run or reach a Grafana, and who may write to it.
//
// +kubebuilder:validation:XValidation:rule="!has(self.external) || !(has(self.version) || has(self.config) || has(self.configFrom) || has(self.plugins) || has(self.deployment) || has(self.service) || has(self.serviceAccount) || has(self.ingress) || has(self.httpRoute) || has(self.route) || has(self.persistentVolumeClaim))",message="with external, the operator runs nothing: remove version, config, configFrom, plugins, deployment, service, serviceAccount, ingress, httpRoute, route and persistentVolumeClaim"
// +kubebuilder:validation:XValidation:rule="!has(self.external) || !(has(self.adminUser) || has(self.adminPassword))",message="with external, the login goes in external.adminUser and external.adminPassword"
// +kubebuilder:validation:XValidation:rule="!has(self.external) || (has(self.external.apiKey) || has(self.external.adminUser) || has(self.external.adminPassword)) != (has(self.client) && has(self.client.useKubeAuth) && self.client.useKubeAuth)",message="in external, set either apiKey, or both adminUser and adminPassword; with client.useKubeAuth, set none of them"
type GrafanaSpec struct {
	// A Grafana that runs elsewhere. Omitted, the operator runs one.
	// +optional
	External *External `json:"external,omitempty"`

	Workload `json:",inline"`

	// Preferences of the organisation.
	// +optional
	Preferences *GrafanaPreferences `json:"preferences,omitempty"`

	// Stops all writes for this resource: to its workload, its admin password and its preferences.
	// Dashboards and other resources still reach the instance.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// Settings for the HTTP client.
	// +optional
	Client *GrafanaClient `json:"client,omitempty"`

	// Identifies this resource in the ownership marks that Hashboard writes to Grafana. It defaults to
	// namespace/name. Clusters that share one Grafana each need their own ID. Keep the ID when you rebuild
	// a cluster or rename this resource.
	// +optional
	// +kubebuilder:validation:MaxLength=320
	OwnerID string `json:"ownerID,omitempty"`

	// Selects, by label, the other namespaces whose resources may write here. Omitted, none may;
	// {} admits all.
	// +optional
	AllowedNamespaces *metav1.LabelSelector `json:"allowedNamespaces,omitempty"`

	// The other namespaces whose GrafanaTeams may write here, if allowedNamespaces admits them too. Omitted,
	// none may. Whoever writes a team decides who has the permissions that name it.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	TeamNamespaces []string `json:"teamNamespaces,omitempty"`

	// The API groups whose objects a GrafanaManifest may write, with this resource's credentials. Omitted, they are
	// dashboard.grafana.app, folder.grafana.app and playlist.grafana.app. [] allows none, "*" allows all, and
	// "*.ext.grafana.app" all that end so.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^(\*|(\*\.)?[a-z0-9]([-a-z0-9.]*[a-z0-9])?)$`
	AllowedAPIGroups []string `json:"allowedAPIGroups,omitzero"`

	// Holds every mass removal until it is confirmed. A mass removal is more than five objects, and more
	// than half of what Hashboard manages in this Grafana. Deleting a resource still completes, but its
	// object stays in Grafana, and the resource takes it back if it is restored.
	// +optional
	RemovalGuard bool `json:"removalGuard,omitempty"`
}

// GrafanaPreferences holds preferences of an organisation.
type GrafanaPreferences struct {
	// The uid of the dashboard to show as the home page. It is set once that dashboard exists.
	// +optional
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_-]{1,40}$`
	HomeDashboardUID string `json:"homeDashboardUid,omitempty"`
}

// External is the address of a Grafana and the credentials for it.
//
// +kubebuilder:validation:XValidation:rule="has(self.apiKey) ? !has(self.adminUser) && !has(self.adminPassword) : has(self.adminUser) == has(self.adminPassword)",message="set either apiKey, or both adminUser and adminPassword"
type External struct {
	// Grafana's address, with its sub-path if it has one.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule=`self.matches('^https?://[^/@?#[:space:]]+(/[^?#[:space:]]*)?$')`,message="must start with http:// or https://, and hold no credentials, query or spaces"
	URL string `json:"url"`

	// A service account token. Prefer it to a password, which costs Grafana far more per request.
	// +optional
	APIKey *SecretKeyRef `json:"apiKey,omitempty"`

	// The user name for basic authentication.
	// +optional
	AdminUser *SecretKeyRef `json:"adminUser,omitempty"`

	// The password for basic authentication.
	// +optional
	AdminPassword *SecretKeyRef `json:"adminPassword,omitempty"`

	// The namespace under /apis that GrafanaManifests are written to, such as stacks-1234 in Grafana Cloud. Omitted,
	// it is the one that Grafana reports. It can't choose another organisation; client.orgID does that.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	TenantNamespace string `json:"tenantNamespace,omitempty"`
}

// GrafanaClient holds settings for the HTTP client.
type GrafanaClient struct {
	// Seconds that one request may take. Omitted or zero, it is 10.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=600
	Timeout int32 `json:"timeout,omitempty"`

	// How the server is verified, and the client certificate.
	// +optional
	TLS *TLSConfig `json:"tls,omitempty"`

	// Headers to add to every request.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	Headers map[string]string `json:"headers,omitempty"`

	// Headers whose values come from Secrets. They replace those of the same name in headers.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	HeadersFrom []HeaderFrom `json:"headersFrom,omitempty"`

	// The organisation to write to. Omitted, it is the token's own, or 1 with a password.
	// +optional
	// +kubebuilder:validation:Minimum=1
	OrgID int64 `json:"orgID,omitempty"`

	// Reaches a Grafana that the operator runs through its Route, HTTPRoute or Ingress, once that is admitted
	// and has HTTPS, and through its Service otherwise. It has no effect with external.
	// +optional
	PreferIngress bool `json:"preferIngress,omitempty"`

	// Signs in with a Kubernetes token whose audience is hashboard.dev/<namespace>/<name>. The operator sets up
	// auth.jwt in a Grafana that it runs. In an external one, you do.
	// +optional
	UseKubeAuth bool `json:"useKubeAuth,omitempty"`
}

// HeaderFrom is an HTTP header whose value is in a Secret.
type HeaderFrom struct {
	// The header's name.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][a-zA-Z0-9_.-]*$`
	// +kubebuilder:validation:XValidation:rule="self.lowerAscii() != 'authorization'",message="the Authorization header is made from the credentials; have the proxy read another, such as Proxy-Authorization"
	Name string `json:"name"`

	// The header's value. Spaces and line breaks around it are ignored.
	SecretKeyRef SecretKeyRef `json:"secretKeyRef"`
}

// TLSConfig says how the server is verified and which certificate the client shows.
type TLSConfig struct {
	// Accepts any server certificate.
	// +optional
	InsecureSkipVerify bool `json:"insecureSkipVerify,omitempty"`

	// A Secret with ca.crt to verify the server, tls.crt and tls.key for the client, or all three.
	// +optional
	CertSecretRef *SecretRef `json:"certSecretRef,omitempty"`
}

// GrafanaStatus reports whether Grafana answers and accepts the credentials.
type GrafanaStatus struct {
	Status `json:",inline"`

	// The version that Grafana last reported.
	// +optional
	Version string `json:"version,omitempty"`

	// The home dashboard that the operator last set. It is unset in Grafana when the spec no longer names
	// one.
	// +optional
	HomeDashboardUID string `json:"homeDashboardUid,omitempty"`

	// The objects of a mass removal, until they are declared again or removed.
	// +optional
	MassRemoval *MassRemoval `json:"massRemoval,omitempty"`
}

// Grafana is an instance that dashboards and folders are written to.
//
// +kubebuilder:validation:XValidation:rule="has(self.spec.external) || self.metadata.name.matches('^[a-z]([-a-z0-9]{0,53}[a-z0-9])?$')",message="the name goes into a Service's: use at most 55 lower-case letters, digits and hyphens, starting with a letter"
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=hbg,categories=hashboard,path=grafanas
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Grafana struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// How to run or reach the instance, and who may write to it.
	// +optional
	// +kubebuilder:default={}
	Spec GrafanaSpec `json:"spec"`

	// Whether the instance answers and accepts the credentials.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status GrafanaStatus `json:"status,omitzero"`
}

// Managed reports whether the operator runs this instance.
func (g *Grafana) Managed() bool { return g.Spec.External == nil }

// PrefersIngress reports whether the operator runs this instance, and should reach it from outside the cluster.
func (g *Grafana) PrefersIngress() bool {
	return g.Managed() && g.Spec.Client != nil && g.Spec.Client.PreferIngress
}

// UsesKubeAuth reports whether the operator signs in with a Kubernetes token.
func (g *Grafana) UsesKubeAuth() bool { return g.Spec.Client != nil && g.Spec.Client.UseKubeAuth }

// OwnerID returns the owner that is recorded in the ownership marks written through this resource.
func (g *Grafana) OwnerID() string {
	if g.Spec.OwnerID != "" {
		return g.Spec.OwnerID
	}
	return g.Namespace + "/" + g.Name
}

// GrafanaList is a list of Grafana resources.
//
// +kubebuilder:object:root=true
type GrafanaList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Grafana `json:"items"`
}
