package v1beta1

// Plugin is a Grafana plugin from the catalog. It is installed on the instances
// that the operator runs; an external Grafana must already have it.
type Plugin struct {
	// The plugin's id, such as grafana-clock-panel.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][a-zA-Z0-9._-]*$`
	Name string `json:"name"`

	// A version such as 2.1.0. Omitted, it is latest. Where resources disagree, the highest wins.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^(latest|v?[0-9]+\.[0-9]+\.[0-9]+([-+][a-zA-Z0-9.+-]+)?)$`
	Version string `json:"version,omitempty"`
}

// PluginUser is a resource that needs plugins.
//
// +kubebuilder:object:generate=false
type PluginUser interface {
	GetPlugins() []Plugin
}
