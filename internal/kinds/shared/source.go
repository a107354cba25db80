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
	switch {
	case spec.ConfigMapSelector != nil:
		d.Source = new(source.Selecting("configMapSelector", cmp.Or(spec.ConfigMapSelector.Namespace, namespace), &spec.ConfigMapSelector.ConfigMapSelector))
	case spec.ConfigMapRef != nil:
		d.Source = new(source.Naming("configMapRef", source.ConfigMap, namespace, spec.ConfigMapRef.Name, spec.ConfigMapRef.Key))
	case spec.SecretRef != nil:
		d.Source = new(source.Naming("secretRef", source.Secret, namespace, spec.SecretRef.Name, spec.SecretRef.Key))
	case spec.URL != "", spec.GrafanaCom != nil, spec.OCI != nil:
		d.Download = declareDownload(namespace, spec)
		settings.ValuesFrom = nil // layers are hashed by their content, so renaming one changes nothing
		d.Download.Settings, d.Download.BinderWithoutFile = settings, pastBinder(settings.Datasources)
	case spec.JSON != "":
		d.Inline = &adapter.Inline{Field: "spec.json", Bytes: func() ([]byte, error) { return []byte(spec.JSON), nil }}
	default:
		d.Inline = &adapter.Inline{Field: "spec.gzipJson", Bytes: func() ([]byte, error) {
			// base64 wraps its lines, and YAML may fold them into spaces.
			return base64.StdEncoding.DecodeString(strings.Join(strings.Fields(spec.GzipJSON), ""))
		}}
	}
}

func declareDownload(namespace string, spec api.ContentSource) *adapter.Download {
	d := &adapter.Download{MaxAge: spec.ContentCacheDuration.Or(0)}
	request := download.Request{URL: spec.URL, SHA256: spec.SHA256}
	d.Request = func([]string) download.Request { return request }

	if spec.GrafanaCom != nil {
		request.GrafanaComID, request.GrafanaComRevision = spec.GrafanaCom.ID, spec.GrafanaCom.Revision
	}
	if oci := spec.OCI; oci != nil {
		request.OCIReference, request.OCIPath, request.PlainHTTP = oci.Reference, oci.Path, oci.InsecurePlainHTTP
		if oci.PullSecretRef != nil {
			d.Secrets = []source.Ref{source.Naming("oci.pullSecretRef", source.Secret, namespace, oci.PullSecretRef.Name, corev1.DockerConfigJsonKey)}
			d.Request = func(secrets []string) download.Request {
				authorized := request
				authorized.DockerConfig = secrets[0]
				return authorized
			}
		}
	}
	switch auth := spec.URLAuthorization; {
	case auth == nil:
	case auth.BearerToken != nil:
		d.Secrets = []source.Ref{source.Naming("urlAuthorization.bearerToken", source.Secret, namespace, auth.BearerToken.Name, auth.BearerToken.Key)}
		d.Request = func(secrets []string) download.Request {
			authorized := request
			authorized.Bearer, authorized.Token = true, strings.TrimSpace(secrets[0])
			return authorized
		}
	default:
		user, password := auth.BasicAuth.Username, auth.BasicAuth.Password
		d.Secrets = []source.Ref{
			source.Naming("urlAuthorization.basicAuth.username", source.Secret, namespace, user.Name, user.Key),
			source.Naming("urlAuthorization.basicAuth.password", source.Secret, namespace, password.Name, password.Key),
		}
		d.Request = func(secrets []string) download.Request {
			authorized := request
			authorized.User, authorized.Password = secrets[0], secrets[1]
			return authorized
		}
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
