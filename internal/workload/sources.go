package workload

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/json"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/source"
)

// PodRef is a ConfigMap or Secret that the pod reads through spec.deployment. Name is exact and does not follow
// hashed generations, because the kubelet does not.
type PodRef struct {
	Kind, Name string
	// Key is empty for all keys.
	Key      string
	Optional bool
}

// Sources holds the body of each PodRef that exists.
type Sources map[PodRef]source.Data

// overriddenPod decodes the pod spec in spec.deployment as far as possible. Build reports any errors in it.
func overriddenPod(g *api.Grafana) (pod corev1.PodSpec) {
	_ = json.UnmarshalCaseSensitivePreserveInts(encode(at(specOf(g.Spec.Deployment), "template", "spec")), &pod)
	return pod
}

func refTo(kind, name, key string, optional *bool) PodRef {
	return PodRef{Kind: kind, Name: name, Key: key, Optional: ptr.Deref(optional, false)}
}

func envRef(from *corev1.EnvVarSource) PodRef {
	switch {
	case from == nil:
	case from.SecretKeyRef != nil:
		return refTo(source.Secret, from.SecretKeyRef.Name, from.SecretKeyRef.Key, from.SecretKeyRef.Optional)
	case from.ConfigMapKeyRef != nil:
		return refTo(source.ConfigMap, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional)
	}
	return PodRef{}
}

func envFromRef(from corev1.EnvFromSource) PodRef {
	switch {
	case from.SecretRef != nil:
		return refTo(source.Secret, from.SecretRef.Name, "", from.SecretRef.Optional)
	case from.ConfigMapRef != nil:
		return refTo(source.ConfigMap, from.ConfigMapRef.Name, "", from.ConfigMapRef.Optional)
	}
	return PodRef{}
}

func volumeRefs(volume corev1.Volume) (refs []PodRef) {
	switch {
	case volume.Secret != nil:
		refs = append(refs, refTo(source.Secret, volume.Secret.SecretName, "", volume.Secret.Optional))
	case volume.ConfigMap != nil:
		refs = append(refs, refTo(source.ConfigMap, volume.ConfigMap.Name, "", volume.ConfigMap.Optional))
	case volume.Projected != nil:
		for _, from := range volume.Projected.Sources {
			if from.Secret != nil {
				refs = append(refs, refTo(source.Secret, from.Secret.Name, "", from.Secret.Optional))
			} else if from.ConfigMap != nil {
				refs = append(refs, refTo(source.ConfigMap, from.ConfigMap.Name, "", from.ConfigMap.Optional))
			}
		}
	}
	return refs
}

// PodRefs lists what the pod reads through spec.deployment, apart from the operator's own Secrets.
func PodRefs(g *api.Grafana) (refs []PodRef) {
	pod, names := overriddenPod(g), NamesOf(g)
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, env := range container.Env {
			refs = append(refs, envRef(env.ValueFrom))
		}
		for _, from := range container.EnvFrom {
			refs = append(refs, envFromRef(from))
		}
	}
	for _, volume := range pod.Volumes {
		refs = append(refs, volumeRefs(volume)...)
	}
	return slices.DeleteFunc(refs, func(ref PodRef) bool {
		return ref.Name == "" || ref.Kind == source.Secret && slices.Contains([]string{names.INI, names.Credentials, names.Applied}, ref.Name)
	})
}

func (in Inputs) digest() string {
	read := map[string]source.Data{}
	for ref, data := range in.Sources {
		if ref.Key != "" {
			data = source.Data{ref.Key: data[ref.Key]}
		}
		read[ref.Kind+"/"+ref.Name+"/"+ref.Key] = data
	}
	mac := hmac.New(sha256.New, in.Salt)
	mac.Write(encode([]any{in.Config.INI(), read}))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

// setting returns the value that the user has given Grafana in the container's environment, or else in the config.
func setting(g *api.Grafana, in Inputs, section, key string) string {
	env := map[string]string{}
	for _, container := range overriddenPod(g).Containers {
		if container.Name != containerName {
			continue
		}
		for _, from := range container.EnvFrom {
			for name, value := range in.Sources[envFromRef(from)] {
				env[from.Prefix+name] = string(value)
			}
		}
		for _, variable := range container.Env {
			ref := envRef(variable.ValueFrom)
			env[variable.Name] = variable.Value + string(in.Sources[ref][ref.Key])
		}
	}
	// Grafana treats an empty variable as unset.
	return cmp.Or(env[variableOf(section, key)], in.Config[section][key])
}

// variableOf returns the environment variable that overrides a setting.
func variableOf(section, key string) string {
	return strings.ToUpper("GF_" + strings.ReplaceAll(section, ".", "_") + "_" + key)
}

// OnSQLite reports whether Grafana keeps its database in the data folder.
func OnSQLite(g *api.Grafana, in Inputs) bool {
	if url := setting(g, in, "database", "url"); url != "" {
		return strings.HasPrefix(url, "sqlite")
	}
	return cmp.Or(setting(g, in, "database", "type"), "sqlite3") == "sqlite3"
}
