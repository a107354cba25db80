// Package shared holds the code that more than one kind needs, because no kind imports another.
package shared

import (
	"cmp"
	"encoding/base64"
	"strings"

	corev1 "k8s.io/api/core/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// RenderSettings holds the fields of a spec that change how a downloaded file renders. It is an adapter.Download's Settings.
type RenderSettings struct {
	api.Adjustments
	UID        string `json:"uid,omitempty"`
	DefaultUID string `json:"defaultUID,omitempty"`
	Shared     bool   `json:"shared,omitempty"`
}

// DeclareSource sets the Source, Download or Inline of d, according to where the spec says that the content comes from.
func DeclareSource(d *adapter.Declaration, namespace string, spec api.ContentSource, settings RenderSettings) {
	d.BinderWithoutFile = pastBinder(settings.Datasources)
	switch {
	case spec.ConfigMapSelector != nil && !spec.ConfigMapSelector.HoldsURL:
		d.Source = selectorRef(namespace, spec.ConfigMapSelector)
	case spec.SecretSelector != nil:
		d.Source = new(source.RefToSecrets("secretSelector", namespace, spec.SecretSelector))
	case spec.ConfigMapRef != nil:
		d.Source = new(source.RefByName("configMapRef", source.ConfigMap, namespace, spec.ConfigMapRef.Name, spec.ConfigMapRef.Key))
	case spec.SecretRef != nil:
		d.Source = new(source.RefByName("secretRef", source.Secret, namespace, spec.SecretRef.Name, spec.SecretRef.Key))
	case spec.ConfigMapSelector != nil, spec.URL != "", spec.GrafanaCom != nil, spec.OCI != nil:
		d.Download = declareDownload(namespace, spec)
		settings.ValuesFrom = nil // layers are hashed by their content, so renaming one changes nothing
		d.Download.Settings = settings
	case spec.JSON != "":
		d.Inline = &adapter.Inline{Field: "spec.json", Bytes: func() ([]byte, error) { return []byte(spec.JSON), nil }}
	case spec.Jsonnet != "":
		d.Inline = &adapter.Inline{Field: "spec.jsonnet", Bytes: func() ([]byte, error) { return []byte(spec.Jsonnet), nil }}
	case spec.JsonnetLib != nil:
		d.Inline = inBase64("spec.jsonnetLib.gzipJsonnetProject", spec.JsonnetLib.GzipJsonnetProject)
	default:
		d.Inline = inBase64("spec.gzipJson", spec.GzipJSON)
	}
	if d.Source != nil || spec.Jsonnet != "" || spec.JsonnetLib != nil {
		d.Jsonnet = declareJsonnet(namespace, spec)
	}
}

func inBase64(field, text string) *adapter.Inline {
	return &adapter.Inline{Field: field, Bytes: func() ([]byte, error) {
		// base64 wraps its lines, and YAML may fold them into spaces.
		return base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	}}
}

func selectorRef(namespace string, selector *api.SourceSelector) *source.Ref {
	return new(source.RefBySelector("configMapSelector", cmp.Or(selector.Namespace, namespace), &selector.ConfigMapSelector))
}

func declareDownload(namespace string, spec api.ContentSource) *adapter.Download {
	d := &adapter.Download{MaxAge: spec.ContentCacheDuration.Or(0)}
	request := download.Request{URL: spec.URL, SHA256: spec.SHA256}
	secret := func(field, name, key string) {
		d.Secrets = append(d.Secrets, source.RefByName(field, source.Secret, namespace, name, key))
	}
	complete := func(*download.Request, []string) {}

	if spec.GrafanaCom != nil {
		request.GrafanaComID, request.GrafanaComRevision = spec.GrafanaCom.ID, spec.GrafanaCom.Revision
	}
	if oci := spec.OCI; oci != nil {
		request.OCIReference, request.OCIPath, request.PlainHTTP = oci.Reference, oci.Path, oci.InsecurePlainHTTP
	}
	switch auth := spec.URLAuthorization; {
	case spec.ConfigMapSelector != nil:
		d.Address = selectorRef(namespace, spec.ConfigMapSelector)
		complete = func(r *download.Request, values []string) { r.URL = strings.TrimSpace(values[0]) }
	case auth != nil && auth.BearerToken != nil:
		secret("urlAuthorization.bearerToken", auth.BearerToken.Name, auth.BearerToken.Key)
		complete = func(r *download.Request, secrets []string) { r.Bearer, r.Token = true, strings.TrimSpace(secrets[0]) }
	case auth != nil:
		secret("urlAuthorization.basicAuth.username", auth.BasicAuth.Username.Name, auth.BasicAuth.Username.Key)
		secret("urlAuthorization.basicAuth.password", auth.BasicAuth.Password.Name, auth.BasicAuth.Password.Key)
		complete = func(r *download.Request, secrets []string) { r.User, r.Password = secrets[0], secrets[1] }
	case spec.OCI != nil && spec.OCI.PullSecretRef != nil:
		secret("oci.pullSecretRef", spec.OCI.PullSecretRef.Name, corev1.DockerConfigJsonKey)
		complete = func(r *download.Request, secrets []string) { r.DockerConfig = secrets[0] }
	}
	d.Request = func(values []string) download.Request {
		completed := request
		complete(&completed, values)
		return completed
	}
	return d
}

// Document converts what was read from a source into an input of package render.
func Document(content source.Content) render.Document {
	return render.Document{Origin: content.Origin, Bytes: content.Bytes, Secret: content.Secret}
}

// Mappings returns the name of the datasource for each mapped input.
func Mappings(declared []api.DatasourceMapping) map[string]string {
	byInput := map[string]string{}
	for _, mapping := range declared {
		byInput[mapping.InputName] = mapping.DatasourceName
	}
	return byInput
}

// FolderUID returns "" for the top level, which some of Grafana's routes call "general".
func FolderUID(uid string) string {
	if uid == "general" {
		return ""
	}
	return uid
}

// CheckPath fails for a folder path with a title that Grafana refuses. field says where the path was declared.
func CheckPath(field string, folder folders.Ref) error {
	if err := folders.CheckTitles(folder.Path...); err != nil {
		return fault.New(api.ReasonInvalidSpec, "%s: %w", field, err)
	}
	return nil
}
