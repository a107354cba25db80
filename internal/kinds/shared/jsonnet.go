package shared

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/source"
)

// declareJsonnet skips an entry that names nothing, since conversion declares specs that have not been validated yet.
func declareJsonnet(namespace string, spec api.ContentSource) *adapter.Jsonnet {
	j := &adapter.Jsonnet{}
	if project := spec.JsonnetLib; project != nil {
		j.Main, j.JPath = project.FileName, project.JPath
	}
	for i, from := range spec.EnvFrom {
		var ref source.Ref
		switch field := fmt.Sprintf("envFrom[%d]", i); {
		case from.ConfigMapRef != nil:
			ref = source.RefToAllKeys(field, source.ConfigMap, namespace, from.ConfigMapRef.Name)
		case from.SecretRef != nil:
			ref = source.RefToAllKeys(field, source.Secret, namespace, from.SecretRef.Name)
		case from.ConfigMapKeyRef != nil, from.SecretKeyRef != nil:
			ref = DeclareValue(field, namespace, api.ValueSource{ConfigMapKeyRef: from.ConfigMapKeyRef, SecretKeyRef: from.SecretKeyRef})
		default:
			continue
		}
		j.Variables = append(j.Variables, adapter.Variable{Name: ref.Key, From: &ref})
	}
	for i, env := range spec.Envs {
		variable := adapter.Variable{Name: env.Name, Value: env.Value}
		if env.ValueFrom != nil && *env.ValueFrom != (api.ValueSource{}) {
			variable.From = new(DeclareValue(fmt.Sprintf("envs[%d]", i), namespace, *env.ValueFrom))
		}
		j.Variables = append(j.Variables, variable)
	}
	for i, declared := range spec.JsonnetLibraries {
		library := adapter.Library{Field: fmt.Sprintf("jsonnetLibraries[%d]", i), Prefix: declared.Prefix}
		if declared.OCI != nil {
			library.Artifact = declareArtifact(library.Field, namespace, *declared.OCI)
		} else if declared.ConfigMapRef != nil {
			library.ConfigMap = new(source.RefToAllKeys(library.Field, source.ConfigMap, namespace, declared.ConfigMapRef.Name))
		}
		j.Libraries = append(j.Libraries, library)
	}
	return j
}

func declareArtifact(field, namespace string, oci api.OCIArtifact) *adapter.Download {
	d := &adapter.Download{Request: func(secrets []string) download.Request {
		request := download.Request{OCIReference: oci.Reference, AllFiles: true, PlainHTTP: oci.InsecurePlainHTTP}
		if len(secrets) > 0 {
			request.DockerConfig = secrets[0]
		}
		return request
	}}
	if oci.PullSecretRef != nil {
		d.Secrets = []source.Ref{source.RefByName(field+".oci.pullSecretRef", source.Secret, namespace, oci.PullSecretRef.Name, corev1.DockerConfigJsonKey)}
	}
	return d
}
