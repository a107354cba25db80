package controllers

// The operator's ClusterRole is generated from these markers.

// +kubebuilder:rbac:groups=hashboard.dev,resources=grafanas,verbs=get;list;watch
// +kubebuilder:rbac:groups=hashboard.dev,resources=grafanadashboards;grafanadashboardsets;grafanadatasources;grafanafolders;grafanalibrarypanels,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=hashboard.dev,resources=grafanas/status;grafanadashboards/status;grafanadashboardsets/status;grafanadatasources/status;grafanafolders/status;grafanalibrarypanels/status,verbs=update
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// A GrafanaDashboardSet's members are GrafanaDashboards.
// +kubebuilder:rbac:groups=hashboard.dev,resources=grafanadashboards,verbs=create;update;delete

// patch and delete serve `superseded: Unlabel` and `superseded: Delete` alone.
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;patch;delete

// Namespace labels decide allowedNamespaces.
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch
