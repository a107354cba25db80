package controllers

// The operator's ClusterRole is generated from these markers.

// +kubebuilder:rbac:groups=hashboard.dev,resources=grafanas,verbs=get;list;watch
// +kubebuilder:rbac:groups=hashboard.dev,resources=grafanadashboards;grafanadashboardsets;grafanadatasources;grafanafolders;grafanalibrarypanels;grafanaprovisioningsets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=hashboard.dev,resources=grafanas/status;grafanadashboards/status;grafanadashboardsets/status;grafanadatasources/status;grafanafolders/status;grafanalibrarypanels/status;grafanaprovisioningsets/status,verbs=update
// +kubebuilder:rbac:groups=hashboard.dev,resources=grafanaalertrulegroups;grafanacontactpoints;grafanamutetimings;grafananotificationpolicies;grafananotificationpolicyroutes;grafananotificationtemplates,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=hashboard.dev,resources=grafanaalertrulegroups/status;grafanacontactpoints/status;grafanamutetimings/status;grafananotificationpolicies/status;grafananotificationpolicyroutes/status;grafananotificationtemplates/status,verbs=update
// +kubebuilder:rbac:groups=hashboard.dev,resources=grafanateams,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=hashboard.dev,resources=grafanateams/status,verbs=update
// +kubebuilder:rbac:groups=hashboard.dev,resources=grafanamanifests,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=hashboard.dev,resources=grafanamanifests/status,verbs=update
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// The members of sets, and what a GrafanaProvisioningSet may select. Such a set also creates and patches one Secret.
// +kubebuilder:rbac:groups=hashboard.dev,resources=grafanadashboards;grafanadatasources;grafanaalertrulegroups;grafanacontactpoints;grafanamutetimings;grafananotificationpolicies;grafananotificationtemplates,verbs=create;update;delete
// +kubebuilder:rbac:groups=monitoring.coreos.com,resources=prometheusrules,verbs=get;list;watch

// Service accounts, whose tokens go in Secrets.
// +kubebuilder:rbac:groups=hashboard.dev,resources=grafanaserviceaccounts,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=hashboard.dev,resources=grafanaserviceaccounts/status,verbs=update
// +kubebuilder:rbac:groups="",resources=secrets,verbs=create;patch

// A mirrored Grafana is suspended once it is no longer served. The other rights for mirrors are in config/grafana-operator.
// +kubebuilder:rbac:groups=hashboard.dev,resources=grafanas,verbs=patch

// ConfigMaps are patched only for `superseded: Unlabel`, and deleted only for `superseded: Delete`.
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;patch;delete

// Namespace labels decide allowedNamespaces.
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch

// The workload of a Grafana that the operator runs. A PVC is deleted only for replaceClaimUID.
// +kubebuilder:rbac:groups="",resources=secrets,verbs=create;patch
// +kubebuilder:rbac:groups="",resources=services;serviceaccounts,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingresses,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=httproutes,verbs=get;create;patch;delete
// +kubebuilder:rbac:groups=route.openshift.io,resources=routes,verbs=get;create;patch;delete

// OpenShift asks for this right when a Route names its host or has a certificate. The verb update is left out, because
// it would let an old Route take a host from a younger one in another namespace.
// +kubebuilder:rbac:groups=route.openshift.io,resources=routes/custom-host,verbs=create
