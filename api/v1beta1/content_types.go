package v1beta1

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// ContentSource says where content comes from. Exactly one source is set.
//
// +kubebuilder:validation:XValidation:rule="[has(self.configMapSelector), has(self.configMapRef), has(self.secretSelector), has(self.secretRef), has(self.json), has(self.gzipJson), has(self.url), has(self.grafanaCom), has(self.oci), has(self.jsonnet), has(self.jsonnetLib)].exists_one(given, given)",message="set exactly one of configMapSelector, configMapRef, secretSelector, secretRef, json, gzipJson, url, grafanaCom, oci, jsonnet and jsonnetLib"
// +kubebuilder:validation:XValidation:rule="!has(self.urlAuthorization) || has(self.url)",message="urlAuthorization needs url"
// +kubebuilder:validation:XValidation:rule="!has(self.contentCacheDuration) || has(self.url) || has(self.grafanaCom) || has(self.oci) || has(self.configMapSelector) && has(self.configMapSelector.holdsURL)",message="contentCacheDuration needs url, grafanaCom or oci"
// +kubebuilder:validation:XValidation:rule="!has(self.sha256) || has(self.url) || has(self.grafanaCom) || has(self.oci)",message="sha256 needs url, grafanaCom or oci"
// +kubebuilder:validation:XValidation:rule="!has(self.envs) && !has(self.envFrom) && !has(self.jsonnetLibraries) || !has(self.json) && !has(self.gzipJson) && !has(self.url) && !has(self.grafanaCom) && !has(self.oci)",message="envs, envFrom and jsonnetLibraries need jsonnet, jsonnetLib or a key that ends in .jsonnet"
type ContentSource struct {
	// Follows the current generation among the ConfigMaps that match by label.
	// +optional
	ConfigMapSelector *SourceSelector `json:"configMapSelector,omitempty"`

	// Follows a ConfigMap in this namespace by name.
	// +optional
	ConfigMapRef *KeyRef `json:"configMapRef,omitempty"`

	// Follows the current generation among the Secrets in this namespace that match by label.
	// +optional
	SecretSelector *SecretSelector `json:"secretSelector,omitempty"`

	// Follows a Secret in this namespace by name.
	// +optional
	SecretRef *KeyRef `json:"secretRef,omitempty"`

	// The content itself, as JSON or YAML.
	// +optional
	// +kubebuilder:validation:MinLength=1
	JSON string `json:"json,omitempty"`

	// The content itself, gzipped and then base64-encoded.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// ---
	// Not []byte: the API server's CEL cannot read standard base64 in a field of format byte.
	GzipJSON string `json:"gzipJson,omitempty"`

	// A Jsonnet program that gives the content. A key of a ConfigMap or Secret that ends in .jsonnet is one too.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Jsonnet string `json:"jsonnet,omitempty"`

	// A Jsonnet program in an archive, with the files that it imports.
	// +optional
	JsonnetLib *JsonnetProject `json:"jsonnetLib,omitempty"`

	JsonnetSettings `json:",inline"`

	// An address to download the content from. Private addresses need the operator's --allow-download-from.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:XValidation:rule=`self.matches('^https?://[^/@?#[:space:]]+([/?#].*)?$')`,message="must start with http:// or https://; put credentials in urlAuthorization"
	URL string `json:"url,omitempty"`

	// Credentials for url.
	// +optional
	URLAuthorization *URLAuthorization `json:"urlAuthorization,omitempty"`

	// A dashboard published on grafana.com.
	// +optional
	GrafanaCom *GrafanaCom `json:"grafanaCom,omitempty"`

	// A file in an OCI artifact or image.
	// +optional
	OCI *OCI `json:"oci,omitempty"`

	// The SHA-256 that the downloaded file must have, as sha256sum prints it. Any other content is refused.
	// +optional
	// +kubebuilder:validation:Pattern=`^(sha256:)?[0-9a-fA-F]{64}$`
	SHA256 string `json:"sha256,omitempty"`

	// How long a download is used before the server is checked for changes. If omitted or zero, it is used
	// until the address or its credentials change, or hashboard.dev/sync-now requests a new download. A
	// restart of the operator does not shorten this.
	// +optional
	ContentCacheDuration *Duration `json:"contentCacheDuration,omitempty"`
}

// SourceSelector is a ConfigMapSelector that a set can point at another namespace.
type SourceSelector struct {
	ConfigMapSelector `json:",inline"`

	// The namespace to look in. For any namespace but its own, this resource's namespace must be listed in
	// the operator's --cross-namespace-readers.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`

	// The key holds an address, and the content is downloaded from there as from url.
	// +optional
	HoldsURL bool `json:"holdsURL,omitempty"`
}

// URLAuthorization holds the credentials for a download.
//
// +kubebuilder:validation:XValidation:rule="has(self.basicAuth) != has(self.bearerToken)",message="set either basicAuth or bearerToken"
type URLAuthorization struct {
	// HTTP basic authentication.
	// +optional
	BasicAuth BasicAuth `json:"basicAuth,omitzero"`

	// A token to send in the header Authorization: Bearer.
	// +optional
	BearerToken *SecretKeyRef `json:"bearerToken,omitempty"`
}

// BasicAuth is a user name and a password.
type BasicAuth struct {
	// The user name.
	Username SecretKeyRef `json:"username"`

	// The password.
	Password SecretKeyRef `json:"password"`
}

// GrafanaCom names a dashboard on grafana.com.
type GrafanaCom struct {
	// The number in the dashboard's address.
	// +kubebuilder:validation:Minimum=1
	ID int64 `json:"id"`

	// The revision. Omitted, it is the latest.
	// +optional
	// +kubebuilder:validation:Minimum=1
	Revision int64 `json:"revision,omitempty"`
}

// OCI names a file in a registry.
type OCI struct {
	// The artifact, as registry/repository:tag or registry/repository@sha256:digest.
	// +kubebuilder:validation:MinLength=3
	// +kubebuilder:validation:MaxLength=512
	Reference string `json:"reference"`

	// The file's path within the artifact.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Path string `json:"path"`

	// A Secret of type kubernetes.io/dockerconfigjson.
	// +optional
	PullSecretRef *SecretRef `json:"pullSecretRef,omitempty"`

	// Uses HTTP in place of HTTPS.
	// +optional
	InsecurePlainHTTP bool `json:"insecurePlainHTTP,omitempty"`
}

// Adjustments change content without forking it. They apply in the order of the fields.
type Adjustments struct {
	// Layers of YAML or JSON to merge over the content, in order. Maps merge at every depth, lists
	// and scalars replace, and null removes a key.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	ValuesFrom []ValuesLayer `json:"valuesFrom,omitempty"`

	// Values to merge after valuesFrom. Client-side apply drops nulls from this field, so put removals in
	// valuesFrom or patches.
	// +optional
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Values *apiextensionsv1.JSON `json:"values,omitempty"`

	// Defaults for template variables. A name that the dashboard doesn't have is ignored.
	// +optional
	// +listType=map
	// +listMapKey=name
	Variables []Variable `json:"variables,omitempty"`

	// RFC 6902 operations, for what a merge can't reach, such as one item of a list.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Patches []Patch `json:"patches,omitempty"`

	// Maps an export's inputs to datasources. An input that is left out resolves, on each Grafana,
	// to the default or only datasource of its type.
	// +optional
	// +listType=map
	// +listMapKey=inputName
	Datasources []DatasourceMapping `json:"datasources,omitempty"`
}

// ValuesLayer is one layer of values.
//
// +kubebuilder:validation:XValidation:rule="[has(self.configMapRef), has(self.configMapSelector), has(self.secretRef)].exists_one(given, given)",message="set exactly one of configMapRef, configMapSelector and secretRef"
type ValuesLayer struct {
	// Follows a ConfigMap in this namespace by name.
	// +optional
	ConfigMapRef *KeyRef `json:"configMapRef,omitempty"`

	// Follows the current generation among the ConfigMaps in this namespace that match by label.
	// +optional
	ConfigMapSelector *ConfigMapSelector `json:"configMapSelector,omitempty"`

	// Follows a Secret in this namespace by name.
	// +optional
	SecretRef *KeyRef `json:"secretRef,omitempty"`

	// Allows the object or its key to be absent. If it disappears, the layer is dropped after gracePeriod.
	// +optional
	Optional bool `json:"optional,omitempty"`
}

// Variable sets a template variable's default.
type Variable struct {
	// The variable's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// The value that is selected when the dashboard opens.
	Value string `json:"value"`
}

// Patch is one RFC 6902 operation.
//
// +kubebuilder:validation:XValidation:rule="has(self.from) == (self.op == 'move' || self.op == 'copy')",message="from goes with move and copy, and with nothing else"
type Patch struct {
	// The operation.
	// +kubebuilder:validation:Enum=add;remove;replace;move;copy;test
	Op string `json:"op"`

	// The location to act on, as a JSON pointer such as /panels/0/title.
	// +kubebuilder:validation:Pattern=`^(/|$)`
	Path string `json:"path"`

	// The location to move or copy from.
	// +optional
	// +kubebuilder:validation:Pattern=`^(/|$)`
	From string `json:"from,omitempty"`

	// The value to add, replace with or test for. Omitted, it is null.
	// +optional
	// +nullable
	Value *apiextensionsv1.JSON `json:"value"`
}

// DatasourceMapping fills one input of an exported dashboard.
type DatasourceMapping struct {
	// The input's name, such as DS_PROMETHEUS.
	// +kubebuilder:validation:MinLength=1
	InputName string `json:"inputName"`

	// The datasource's name or uid or, for a constant input, its value.
	// +kubebuilder:validation:MinLength=1
	DatasourceName string `json:"datasourceName"`
}
