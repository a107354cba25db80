package members

import (
	"cmp"
	"errors"
	"fmt"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/provisioning"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// Env has the values that a provisioning set names for the variables in its files.
type Env struct {
	// Version changes whenever one of the objects does that the values come from.
	Version string

	values map[string]provisioning.Variable
	// open means that a Secret which could not be read may have any variable.
	open bool
}

// EnvRefs returns the references in a set's envFrom and env, in that order.
func EnvRefs(set api.Set) (refs []source.Ref) {
	provisioningSet, ok := set.(*api.GrafanaProvisioningSet)
	if !ok {
		return nil
	}
	kindIf := func(isSecret bool) string {
		if isSecret {
			return source.Secret
		}
		return source.ConfigMap
	}
	for i, from := range provisioningSet.Spec.EnvFrom {
		name := cmp.Or(from.SecretRef, from.ConfigMapRef).Name
		refs = append(refs, source.RefByName(fmt.Sprintf("envFrom[%d]", i), kindIf(from.SecretRef != nil), set.GetNamespace(), name, ""))
	}
	for _, variable := range provisioningSet.Spec.Env {
		if from := variable.ValueFrom; from != nil {
			key := cmp.Or(from.SecretKeyRef, from.ConfigMapKeyRef)
			refs = append(refs, source.RefByName(envField(variable), kindIf(from.SecretKeyRef != nil), set.GetNamespace(), key.Name, key.Key))
		}
	}
	return refs
}

func envField(variable api.EnvVar) string { return "env[" + variable.Name + "]" }

// EnvVersion returns the Version that an Env from these picks has.
func EnvVersion(set api.Set, picks []source.Pick) string {
	version := fmt.Sprint(set.GetUID(), " ", set.GetGeneration())
	for _, pick := range picks {
		version += fmt.Sprint(" ", pick.Winner.UID, " ", pick.Winner.Version)
	}
	return version
}

// LoadEnv reads a set's variables. picks has the choices for EnvRefs. A command that has no
// cluster leaves out the Secrets that it doesn't have, and their values are then placeholders.
func LoadEnv(set api.Set, picks []source.Pick, read func(source.Pick) (source.Data, error)) (Env, error) {
	env := Env{Version: EnvVersion(set, picks), values: map[string]provisioning.Variable{}}
	provisioningSet, ok := set.(*api.GrafanaProvisioningSet)
	if !ok {
		return env, nil
	}
	byField := map[string]provisioning.Variable{}
	wholeObjects := 0
	for _, pick := range picks {
		data, err := read(pick)
		if err != nil {
			return Env{}, fmt.Errorf("spec.%s: %w", pick.Ref.Field, err)
		}
		variable := func(key string) provisioning.Variable {
			return provisioning.Variable{Value: source.TrimValue(data[key]), Secret: pick.Ref.Kind == source.Secret}
		}
		if _, present := data[pick.Ref.Key]; present {
			byField[pick.Ref.Field] = variable(pick.Ref.Key)
		} else if pick.Ref.Key != "" {
			return Env{}, fault.New(api.ReasonKeyNotFound, "spec.%s: %s %s has no key %s", pick.Ref.Field, pick.Winner.Kind, pick.Winner.Name, pick.Ref.Key)
		} else {
			wholeObjects++
			for key := range data {
				env.values[key] = variable(key)
			}
		}
	}
	env.open = wholeObjects < len(provisioningSet.Spec.EnvFrom)
	for _, variable := range provisioningSet.Spec.Env {
		if variable.ValueFrom == nil {
			env.values[variable.Name] = provisioning.Variable{Value: variable.Value}
		} else {
			value, wasRead := byField[envField(variable)]
			if env.values[variable.Name] = value; !wasRead {
				env.values[variable.Name] = unknownSecret
			}
		}
	}
	return env, nil
}

var (
	unknownSecret = provisioning.Variable{Value: render.SecretPlaceholder, Secret: true}

	// These two end a sentence about a variable.
	errNotSet    = errors.New("is not set; add it to the set's spec.env or spec.envFrom, or write $$ for a dollar sign")
	errElsewhere = errors.New("comes from a Secret, and only files in the set's own namespace get those values")
)

// lookup gives no secret to a file in another namespace, whose author could have it sent to any address.
func (e Env) lookup(ownNamespace bool) func(string) (provisioning.Variable, error) {
	return func(name string) (provisioning.Variable, error) {
		variable, found := e.values[name]
		switch {
		case !found && e.open && ownNamespace:
			return unknownSecret, nil
		case !found:
			return variable, errNotSet
		case variable.Secret && !ownNamespace:
			return provisioning.Variable{}, errElsewhere
		}
		return variable, nil
	}
}
