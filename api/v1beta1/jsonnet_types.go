package v1beta1

// JsonnetProject is a Jsonnet program together with the files that it imports.
type JsonnetProject struct {
	// The program's path within the archive.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	FileName string `json:"fileName"`

	// The files, as a tar.gz archive in base64.
	// +kubebuilder:validation:MinLength=1
	// ---
	// Not []byte: the API server's CEL cannot read standard base64 in a field of format byte.
	GzipJsonnetProject string `json:"gzipJsonnetProject"`

	// Directories of the archive to search for imports, as with jsonnet -J. Later ones are searched first.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=1024
	JPath []string `json:"jPath,omitempty"`
}

// JsonnetSettings are what a Jsonnet program gets beside its own files.
type JsonnetSettings struct {
	// Variables for Jsonnet's std.extVar. They go over those of envFrom.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	Envs []JsonnetVariable `json:"envs,omitempty"`

	// Keys of ConfigMaps and Secrets for Jsonnet's std.extVar. Each variable is named after its key.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	EnvFrom []JsonnetVariableSource `json:"envFrom,omitempty"`

	// Further files that Jsonnet may import. Later libraries are searched first.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	JsonnetLibraries []JsonnetLibrary `json:"jsonnetLibraries,omitempty"`
}

// JsonnetVariable is one external variable. Its value is text.
//
// +kubebuilder:validation:XValidation:rule="!has(self.value) || !has(self.valueFrom)",message="set either value or valueFrom"
type JsonnetVariable struct {
	// The name that std.extVar takes.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// The value. The default is empty.
	// +optional
	Value string `json:"value,omitempty"`

	// A key that holds the value.
	// +optional
	ValueFrom *ValueSource `json:"valueFrom,omitempty"`
}

// JsonnetVariableSource is one key, or all keys, of a ConfigMap or Secret in this namespace.
//
// +kubebuilder:validation:XValidation:rule="[has(self.configMapKeyRef), has(self.secretKeyRef), has(self.configMapRef), has(self.secretRef)].exists_one(given, given)",message="set exactly one of configMapKeyRef, secretKeyRef, configMapRef and secretRef"
type JsonnetVariableSource struct {
	// A key of a ConfigMap.
	// +optional
	ConfigMapKeyRef *ValueRef `json:"configMapKeyRef,omitempty"`

	// A key of a Secret.
	// +optional
	SecretKeyRef *ValueRef `json:"secretKeyRef,omitempty"`

	// Every key of a ConfigMap.
	// +optional
	ConfigMapRef *ConfigMapRef `json:"configMapRef,omitempty"`

	// Every key of a Secret.
	// +optional
	SecretRef *SecretRef `json:"secretRef,omitempty"`
}

// ConfigMapRef names a ConfigMap in this namespace.
type ConfigMapRef struct {
	// A name with a hash suffix is exact. A name without one also follows its hashed generations.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// JsonnetLibrary is a directory of files to import. A directory named vendor at its top is searched too.
//
// +kubebuilder:validation:XValidation:rule="has(self.configMapRef) != has(self.oci)",message="set either configMapRef or oci"
type JsonnetLibrary struct {
	// A ConfigMap whose keys are the files. A key that ends in .tar.gz or .tgz is unpacked.
	// +optional
	ConfigMapRef *ConfigMapRef `json:"configMapRef,omitempty"`

	// An OCI artifact or image whose layers hold the files.
	// +optional
	OCI *OCIArtifact `json:"oci,omitempty"`

	// The directory that imports name the files in, such as github.com/example/panels. The default is none.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Prefix string `json:"prefix,omitempty"`
}

// OCIArtifact names all files of an artifact or image.
type OCIArtifact struct {
	// The artifact, as registry/repository:tag or registry/repository@sha256:digest. A tag is
	// looked up once, and again when hashboard.dev/sync-now requests it.
	// +kubebuilder:validation:MinLength=3
	// +kubebuilder:validation:MaxLength=512
	Reference string `json:"reference"`

	// A Secret of type kubernetes.io/dockerconfigjson.
	// +optional
	PullSecretRef *SecretRef `json:"pullSecretRef,omitempty"`

	// Uses HTTP in place of HTTPS.
	// +optional
	InsecurePlainHTTP bool `json:"insecurePlainHTTP,omitempty"`
}
