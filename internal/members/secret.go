package members

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/provisioning"
	"hashboard.dev/hashboard/internal/source"
)

// SecretOf returns the metadata of the Secret in which a provisioning set keeps its members' secrets.
// The name must not end in its hash, or it would count as the newest generation of a user's Secret.
func SecretOf(set api.Set) metav1.ObjectMeta {
	return ownedBy(set, uniqueName(set.GetName(), set.GetName())+"-values")
}

// SecretsOf returns those of a plan's secrets that some of its members read.
func SecretsOf(plan Plan, some []api.Resource) map[string]string {
	values := map[string]string{}
	for _, member := range some {
		for _, key := range provisioning.SecretKeys(member) {
			values[key] = plan.Secrets[key]
		}
	}
	return values
}

// SecretData returns what a set's Secret must hold: the plan's values, and those of the current
// values that an existing member still reads. A member thus never sees a key vanish before its spec changes.
func SecretData(plan Plan, existing []api.Resource, current source.Data) source.Data {
	data := source.Data{}
	for _, member := range existing {
		for _, key := range provisioning.SecretKeys(member) {
			if value, present := current[key]; present {
				data[key] = value
			}
		}
	}
	for key, value := range plan.Secrets {
		data[key] = []byte(value)
	}
	return data
}
